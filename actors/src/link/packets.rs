//! The LU packets that pass between a UGC server and the master. All numbers are little-endian.

/// The first byte of each, which sets it apart from RakNet's own messages.
pub(super) const LU_PACKET: u8 = 0x53;
/// That byte, the service, the message id and a byte of padding.
const HEADER_BYTES: usize = 8;

/// The service addressed, in both directions.
const MASTER_SERVICE: u16 = 6;
const UGC_SERVICE: u16 = 8;

const SERVER_INFO: u32 = 3;
const SHUTDOWN: u32 = 13;
const REQUEST_SERVER_LIST: u32 = 20;
const SERVER_LIST_RESPONSE: u32 = 21;
const CONFIG_RELOAD: u32 = 28;
pub(super) const SERVER_TRAFFIC: u32 = 36;
const UGC_MODELS_MADE: u32 = 37;
const LIVE_UPDATE_RETIRE: u32 = 41;
const PROFILE_REQUEST: u32 = 44;
const PROFILE_RESULT: u32 = 45;

/// The master drops a packet that has a longer text, or more ids of made models.
const MAX_TEXT_BYTES: usize = 200;
pub const MAX_MODELS_MADE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Shutdown,
    Reload,
    Retire,
    StartProfile { id: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The service addressed.
    pub service: u16,
    pub message_id: u32,
}

/// A running world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    pub zone_id: u16,
    pub players: u32,
}

/// `None` for all that is not for us. Bytes after the known fields are ignored, since DLU extends
/// packets by appending.
pub fn command(packet: &[u8]) -> Option<Command> {
    let header = header(packet)?;
    if header.service != MASTER_SERVICE {
        return None;
    }
    match header.message_id {
        SHUTDOWN => Some(Command::Shutdown),
        CONFIG_RELOAD => Some(Command::Reload),
        LIVE_UPDATE_RETIRE => Some(Command::Retire),
        PROFILE_REQUEST => profile_command(&packet[HEADER_BYTES..]),
        _ => None,
    }
}

/// `None` for what is not an LU packet.
pub fn header(packet: &[u8]) -> Option<Header> {
    let [LU_PACKET, fields @ ..] = packet.get(..HEADER_BYTES)? else {
        return None;
    };
    let (service, rest) = fields.split_first_chunk()?;
    Some(Header {
        service: u16::from_le_bytes(*service),
        message_id: u32::from_le_bytes(*rest.first_chunk()?),
    })
}

/// `None` for a request to stop profiling, since we never start.
fn profile_command(body: &[u8]) -> Option<Command> {
    /// After the session's id, the service, the zone, the instance and the duration.
    const FLAGS_OFFSET: usize = 4 + 2 + 4 + 4 + 4;
    const STOP_FLAG: u8 = 1;
    if body.get(FLAGS_OFFSET)? & STOP_FLAG != 0 {
        return None;
    }
    let id = u32::from_le_bytes(*body.first_chunk()?);
    Some(Command::StartProfile { id })
}

/// `None` unless the packet is a whole answer to [`server_list_request`].
pub fn server_list(packet: &[u8]) -> Option<Vec<Instance>> {
    /// Whether the servers for log-ins and chat are up.
    const FLAG_BYTES: usize = 2;
    /// The zone, the instance, the clone, the players, the address, the port and a flag.
    const INSTANCE_BYTES: usize = 2 + 2 + 4 + 4 + 33 + 4 + 1;
    const PLAYERS_OFFSET: usize = 2 + 2 + 4;
    let wanted = Header {
        service: MASTER_SERVICE,
        message_id: SERVER_LIST_RESPONSE,
    };
    if header(packet)? != wanted {
        return None;
    }
    let (count, rest) = packet
        .get(HEADER_BYTES + FLAG_BYTES..)?
        .split_first_chunk()?;
    let (entries, _) = rest.as_chunks::<INSTANCE_BYTES>();
    let mut instances = Vec::new();
    for entry in entries.get(..u32::from_le_bytes(*count) as usize)? {
        instances.push(Instance {
            zone_id: u16::from_le_bytes(*entry.first_chunk()?),
            players: u32::from_le_bytes(*entry[PLAYERS_OFFSET..].first_chunk()?),
        });
    }
    Some(instances)
}

pub fn server_list_request() -> Vec<u8> {
    Writer::new(REQUEST_SERVER_LIST).into_bytes()
}

/// `address` is the master's own, as its row has it; that is what DLU's own server sends.
pub fn server_info(net_port: u16, address: &str) -> Vec<u8> {
    const MAX_ADDRESS_BYTES: usize = 32;
    // The dashboard takes this word to mean that the server is down.
    let address = if address == "offline" {
        "localhost"
    } else {
        address
    };
    let mut address_field = address.as_bytes().to_vec();
    address_field.resize(MAX_ADDRESS_BYTES, 0);
    address_field.push(0);

    let mut writer = Writer::new(SERVER_INFO);
    writer.u32(net_port.into());
    writer.no_zone_or_instance();
    writer.u16(UGC_SERVICE);
    writer.bytes(&address_field);
    writer.into_bytes()
}

/// For at most [`MAX_MODELS_MADE`] ids.
pub fn models_made(ids: &[i64]) -> Vec<u8> {
    let mut writer = Writer::new(UGC_MODELS_MADE);
    writer.u16(ids.len() as u16);
    for id in ids {
        writer.i64(*id);
    }
    writer.into_bytes()
}

/// DLU's profiler samples a game loop, and we have none.
pub fn profile_refusal(id: u32) -> Vec<u8> {
    const FAILED: u8 = 2;
    /// The figures of a profile and its count of scopes, which are all 0 here.
    const EMPTY_PROFILE: [u8; 21] = [0; 21];
    let mut writer = Writer::new(PROFILE_RESULT);
    writer.u32(id);
    writer.sender();
    writer.u8(FAILED);
    writer.text(
        "This UGC server has no main loop to profile; its /metrics has the time of each job stage",
    );
    writer.bytes(&EMPTY_PROFILE);
    writer.into_bytes()
}

/// Builds a packet for the master, field by field.
pub(super) struct Writer {
    packet: Vec<u8>,
}

impl Writer {
    /// Begins with the header.
    pub fn new(message_id: u32) -> Self {
        let mut writer = Self { packet: Vec::new() };
        writer.u8(LU_PACKET);
        writer.u16(MASTER_SERVICE);
        writer.u32(message_id);
        writer.u8(0);
        writer
    }

    pub fn u8(&mut self, value: u8) {
        self.packet.push(value);
    }

    pub fn u16(&mut self, value: u16) {
        self.bytes(&value.to_le_bytes());
    }

    pub fn u32(&mut self, value: u32) {
        self.bytes(&value.to_le_bytes());
    }

    pub fn u64(&mut self, value: u64) {
        self.bytes(&value.to_le_bytes());
    }

    pub fn i64(&mut self, value: i64) {
        self.bytes(&value.to_le_bytes());
    }

    pub fn f64(&mut self, value: f64) {
        self.bytes(&value.to_le_bytes());
    }

    /// Its length and its bytes. A text that is too long is cut.
    pub fn text(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        self.u16(text.len() as u16);
        self.bytes(text.as_bytes());
    }

    /// Says which of DLU's servers the packet is from.
    pub fn sender(&mut self) {
        self.u16(UGC_SERVICE);
        self.no_zone_or_instance();
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.packet
    }

    /// Only a world has them.
    fn no_zone_or_instance(&mut self) {
        self.u32(0);
        self.u32(0);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.packet.extend_from_slice(bytes);
    }
}
