//! A reader for the traffic report that the server sends its master. It shares no code with the
//! server's writer. All numbers are little-endian.

const UGC_SERVICE: u64 = 8;
/// No clock that runs these tests is set before this Unix time.
const EARLIEST_TIME: u64 = 1_700_000_000;

/// Packets in and out, and their bytes in and out.
const PACKET_FIGURES_BYTES: usize = 4 * 8;
/// Its key, its count and its bytes.
const MESSAGE_TYPE_BYTES: usize = 3 * 8;
/// The number of connections; datagrams and bytes each way, and resends; the unacknowledged
/// messages and the round trip.
const LINK_FIGURES_BYTES: usize = 4 + 5 * 8 + 2 * 4;

pub struct TrafficReport {
    pub routes: Vec<String>,
    pub gauges: Vec<Gauge>,
}

pub struct Gauge {
    pub name: String,
    pub value: f64,
}

impl TrafficReport {
    /// Takes a packet's body apart to its last byte, and checks that its sums add up.
    pub fn read(body: &[u8]) -> Self {
        let mut reader = Reader { rest: body };
        assert_eq!(reader.number(2), UGC_SERVICE);
        let zone_and_instance = reader.number(8);
        assert_eq!(zone_and_instance, 0);

        let seconds = reader.number(2);
        for _ in 0..seconds {
            let time = reader.number(8);
            assert!(time > EARLIEST_TIME, "{time}");
            reader.take(PACKET_FIGURES_BYTES);
            reader.check_requests();
        }
        let message_types = reader.number(2) as usize;
        reader.take(message_types * MESSAGE_TYPE_BYTES);

        let mut routes = Vec::new();
        for _ in 0..reader.number(2) {
            routes.push(reader.text());
            reader.check_requests();
        }
        reader.take(LINK_FIGURES_BYTES);

        let mut gauges = Vec::new();
        for _ in 0..reader.number(2) {
            let name = reader.text();
            let value = f64::from_bits(reader.number(8));
            gauges.push(Gauge { name, value });
        }
        assert!(reader.rest.is_empty(), "{:?} is left over", reader.rest);
        Self { routes, gauges }
    }

    pub fn gauge(&self, name: &str) -> f64 {
        let gauge = self.gauges.iter().find(|gauge| gauge.name == name);
        gauge.expect(name).value
    }
}

struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        self.rest.split_off(..length).expect("the report is short")
    }

    fn number(&mut self, length: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..length].copy_from_slice(self.take(length));
        u64::from_le_bytes(bytes)
    }

    fn text(&mut self) -> String {
        let length = self.number(2) as usize;
        String::from_utf8(self.take(length).to_vec()).unwrap()
    }

    /// Each request must be counted once by its status and once by its duration.
    fn check_requests(&mut self) {
        let total = self.number(8);
        let mut by_status = 0;
        for _first_digit in 1..=5 {
            by_status += self.number(8);
        }
        let _bytes = self.number(8);
        let mut by_duration = 0;
        for _ in 0..self.number(1) {
            let _bucket = self.number(1);
            by_duration += self.number(4);
        }
        let _microseconds = self.number(8);
        assert_eq!(by_status, total);
        assert_eq!(by_duration, total);
    }
}
