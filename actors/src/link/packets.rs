//! The LU packets that pass between a UGC server and the master. All numbers are little-endian.

const LU_PACKET: u8 = 0x53;
const MASTER_SERVICE: u16 = 6;
const UGC_SERVICE: u16 = 8;

const SERVER_INFO: u32 = 3;
const SHUTDOWN: u32 = 13;
const CONFIG_RELOAD: u32 = 28;
pub(super) const SERVER_TRAFFIC: u32 = 36;
const UGC_MODELS_MADE: u32 = 37;
const LIVE_UPDATE_RETIRE: u32 = 41;
const PROFILE_REQUEST: u32 = 44;
const PROFILE_RESULT: u32 = 45;

const MAX_TEXT_BYTES: usize = 200;
pub const MAX_MODELS_MADE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Shutdown,
    Reload,
    Retire,
    StartProfile { id: u32 },
}

/// The service addressed and the message id.
pub fn header(packet: &[u8]) -> Option<(u16, u32)> {
    let &[LU_PACKET, a, b, c, d, e, f, _] = packet.first_chunk()? else {
        return None;
    };
    Some((u16::from_le_bytes([a, b]), u32::from_le_bytes([c, d, e, f])))
}

/// `None` for all that is not for us. Bytes after the known fields are ignored, since DLU extends packets by appending.
pub fn command(packet: &[u8]) -> Option<Command> {
    match header(packet)
        .filter(|(service, _)| *service == MASTER_SERVICE)?
        .1
    {
        SHUTDOWN => Some(Command::Shutdown),
        CONFIG_RELOAD => Some(Command::Reload),
        LIVE_UPDATE_RETIRE => Some(Command::Retire),
        PROFILE_REQUEST if packet.get(26)? & 1 == 0 => Some(Command::StartProfile {
            id: u32::from_le_bytes(*packet[8..].first_chunk()?),
        }),
        _ => None,
    }
}

pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn new(id: u32) -> Self {
        let mut writer = Self(vec![LU_PACKET]);
        writer.u16(MASTER_SERVICE).u32(id).u8(0);
        writer
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u64s(&mut self, values: &[u64]) -> &mut Self {
        values
            .iter()
            .fold(self, |writer, value| writer.bytes(&value.to_le_bytes()))
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        self.u16(text.len() as u16).bytes(text.as_bytes())
    }

    /// The service type, and no zone or instance.
    pub fn sender(&mut self) -> &mut Self {
        self.u16(UGC_SERVICE).u32(0).u32(0)
    }
}

/// `address` is the master's own, as its row has it; that is what DLU's own server sends.
pub fn server_info(net_port: u16, address: &str) -> Vec<u8> {
    // The dashboard takes this word to mean that the server is down.
    let address = if address == "offline" {
        "localhost"
    } else {
        address
    };
    let mut field = [0; 33];
    field
        .iter_mut()
        .take(32)
        .zip(address.bytes())
        .for_each(|(slot, byte)| *slot = byte);
    Writer::new(SERVER_INFO)
        .u32(net_port.into())
        .u32(0)
        .u32(0)
        .u16(UGC_SERVICE)
        .bytes(&field)
        .0
        .clone()
}

pub fn models_made(ids: &[i64]) -> Vec<u8> {
    let ids: Vec<u64> = ids.iter().map(|id| *id as u64).collect();
    Writer::new(UGC_MODELS_MADE)
        .u16(ids.len() as u16)
        .u64s(&ids)
        .0
        .clone()
}

/// DLU's profiler samples a game loop, and we have none.
pub fn profile_refusal(id: u32) -> Vec<u8> {
    const FAILED: u8 = 2;
    let mut writer = Writer::new(PROFILE_RESULT);
    writer.u32(id).sender().u8(FAILED).text(
        "This UGC server has no main loop to profile; its /metrics has the time of each job stage",
    );
    writer.u32(0).u32(0).u64s(&[0]).u8(0).u32(0);
    writer.0
}
