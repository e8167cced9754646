//! The server under a mock of DLU's master.

use std::net::{TcpListener, UdpSocket};

use ugc_core::random::Random;
use ugc_server::link::datagram::{Datagram, Delivery, Frame, Order};

use crate::harness::{
    BLUE, ID, MIB, Master, RED, Row, Server, Site, TrafficReport, assert_contains, assert_lacks,
    model, wait_for, wait_until,
};

const PASSWORD: &str = "$2a$13$salted";

// The ids of packets from the server.
const SERVER_INFO: u32 = 3;
const SERVER_TRAFFIC: u32 = 36;
const UGC_MODELS_MADE: u32 = 37;
const PROFILE_RESULT: u32 = 45;

// The ids of packets from the master.
const SHUTDOWN: u8 = 13;
const FOR_OTHER_SERVERS: u8 = 19;
const CONFIG_RELOAD: u8 = 28;
const LIVE_UPDATE_RETIRE: u8 = 41;
const PROFILE_REQUEST: u8 = 44;

/// RakNet's own message, from either side.
const GOODBYE: [u8; 1] = [0x13];
const UGC_SERVICE: u16 = 8;
const NO_ZONE_OR_INSTANCE: [u8; 8] = [0; 8];
const PLAYERS_NAME: &str = "a player's name";

/// Starts the server as that master would, and waits until it has announced itself.
fn launch_under(master: &Master, site: &Site) -> Server {
    site.write("masterconfig.ini", "enable_ugc_server=1\n");
    site.db.set_master(master.port, PASSWORD);
    let server = site.start();
    master.wait_for_packet(SERVER_INFO);
    server
}

fn has_said_goodbye(master: &Master) -> bool {
    master.state().messages.contains(&GOODBYE.to_vec())
}

#[track_caller]
fn assert_no_offences(master: &Master) {
    let offences = master.state().offences.clone();
    assert!(offences.is_empty(), "{offences:?}");
}

#[test]
fn through_lost_datagrams_it_announces_reports_reloads_and_shuts_down() {
    let site = Site::sqlite();
    let master = Master::start(PASSWORD);
    master.state().loss = 0.25;
    let mut server = launch_under(&master, &site);
    check_the_announcement(&master);
    check_that_a_made_model_is_told(&master, &site);
    server.download(ID, "nif");
    check_the_report_of_the_download(&master);

    let private_packet = [b"\x01\x02\x03\x04", PLAYERS_NAME.as_bytes()].concat();
    master.send_packet(FOR_OTHER_SERVERS, &private_packet);
    check_that_profiling_is_refused(&master);

    site.configure("max_memory_mb=9");
    master.send_packet(CONFIG_RELOAD, &[]);
    server.wait_for_status("/limits/maxMemoryBytes", 9 * MIB);

    master.state().loss = 0.0;
    master.send_packet(SHUTDOWN, &[]);
    wait_until("the goodbye", || has_said_goodbye(&master));
    TcpListener::bind(("127.0.0.1", server.port)).expect("the port is free for the successor");
    assert_eq!(server.wait_for_exit(), Some(0));
    assert_eq!(master.packets(SERVER_INFO).len(), 1);
    assert_no_offences(&master);
    assert_lacks(&server.log(), PASSWORD);
    assert_lacks(&server.log(), PLAYERS_NAME);
}

fn check_the_announcement(master: &Master) {
    const DEFAULT_NET_PORT: u32 = 2012;
    const ADDRESS_BYTES: usize = 33;
    let mut address = b"localhost".to_vec();
    address.resize(ADDRESS_BYTES, 0);

    let mut expected = DEFAULT_NET_PORT.to_le_bytes().to_vec();
    expected.extend(NO_ZONE_OR_INSTANCE);
    expected.extend(UGC_SERVICE.to_le_bytes());
    expected.extend(address);
    assert_eq!(master.wait_for_packet(SERVER_INFO), expected);
}

fn check_that_a_made_model_is_told(master: &Master, site: &Site) {
    site.db.add_brick(ID);
    let count: u16 = 1;
    let mut expected = count.to_le_bytes().to_vec();
    expected.extend(ID.to_le_bytes());
    assert_eq!(master.wait_for_packet(UGC_MODELS_MADE), expected);
    assert_eq!(site.db.row(ID), Row::MADE);
}

fn check_the_report_of_the_download(master: &Master) {
    let route = "GET /ugc/:folder/:type/:file".to_owned();
    let report = wait_for("a report of the download", || {
        let packets = master.packets(SERVER_TRAFFIC);
        let mut reports = packets.iter().map(|body| TrafficReport::read(body));
        reports.find(|report| report.routes.contains(&route))
    });
    let names: Vec<&str> = report.gauges.iter().map(|gauge| &*gauge.name).collect();
    let as_dlus_own_server_sends = [
        "workers_busy",
        "workers_queued",
        "workers_threads",
        "ugc_made_total",
        "ugc_failed_total",
        "ugc_evicted_total",
        "ugc_stored_bytes",
        "ugc_max_storage_bytes",
        "cpu_percent",
        "memory_mb",
        "job_memory_mb",
        "throttled",
    ];
    assert_eq!(names, as_dlus_own_server_sends);
    assert_eq!(report.gauge("ugc_made_total"), 1.0);
}

fn check_that_profiling_is_refused(master: &Master) {
    const REQUEST_ID: u32 = 9;
    const DURATION_AND_START_FLAG: [u8; 5] = [0; 5];
    const FAILED: u8 = 2;
    let mut subject = REQUEST_ID.to_le_bytes().to_vec();
    subject.extend(UGC_SERVICE.to_le_bytes());
    subject.extend(NO_ZONE_OR_INSTANCE);

    let request = [&subject[..], &DURATION_AND_START_FLAG].concat();
    master.send_packet(PROFILE_REQUEST, &request);
    let result = master.wait_for_packet(PROFILE_RESULT);
    assert_eq!(result[..subject.len()], subject);
    assert_eq!(result[subject.len()], FAILED);
}

/// The ids in all packets so far, once the one for a new model with the id `last` has come.
fn ids_told_up_to(last: i64, master: &Master, site: &Site) -> Vec<i64> {
    site.db.settle();
    site.db.add_brick(last);
    wait_for("the last model's packet", || {
        let packets = master.packets(UGC_MODELS_MADE);
        let ids = packets
            .iter()
            .flat_map(|body| body[size_of::<u16>()..].as_chunks().0);
        let ids: Vec<i64> = ids.map(|bytes| i64::from_le_bytes(*bytes)).collect();
        ids.contains(&last).then_some(ids)
    })
}

#[test]
fn worlds_hear_of_a_model_only_when_its_mesh_has_changed() {
    for has_checksum_table in [false, true] {
        let site = Site::sqlite();
        if has_checksum_table {
            site.db.migrate_to_latest();
        }
        site.db.add_model(ID, &model(1, RED));
        let master = Master::start(PASSWORD);
        let server = launch_under(&master, &site);
        assert_eq!(ids_told_up_to(1, &master, &site), [ID, 1]);

        site.configure("icon_exposure=1");
        server.reload();
        site.db.reset(ID);
        assert_eq!(ids_told_up_to(2, &master, &site), [ID, 1, 2]);

        site.db.rewrite(ID, &model(1, BLUE));
        site.db.reset(ID);
        assert_eq!(ids_told_up_to(3, &master, &site), [ID, 1, 2, ID, 3]);

        // Without the table nothing is left to compare with.
        std::fs::rename(site.folder(ID), site.path("evicted")).unwrap();
        site.db.reset(ID);
        let told = ids_told_up_to(4, &master, &site);
        assert_eq!(told[5..].contains(&ID), !has_checksum_table);
        server.stop(&[]);
    }
}

#[test]
fn a_new_mesh_is_told_once_although_its_row_was_reset_while_it_was_made() {
    let site = Site::sqlite();
    site.db.migrate_to_latest();
    site.db.add_brick(ID);
    site.stall(ID);
    let master = Master::start(PASSWORD);
    let server = launch_under(&master, &site);
    site.db.wait_for_row(ID, Row::CLAIMED);
    site.db.reset(ID);
    site.clear_faults();
    assert_eq!(ids_told_up_to(1, &master, &site), [ID, 1]);
    assert_contains(&server.stop(&[]), "while it was being made");
}

#[test]
fn retiring_finishes_the_running_job_and_leaves_the_rest_pending() {
    let site = Site::sqlite();
    let waiting = ID;
    let running = ID + 1;
    site.db.add_brick(waiting);
    site.db.add_brick(running);
    site.stall(running);
    let master = Master::start(PASSWORD);
    let mut server = launch_under(&master, &site);
    site.db.wait_for_row(running, Row::CLAIMED);

    master.send_packet(LIVE_UPDATE_RETIRE, &[]);
    server.wait_for_log("Retiring");
    assert_eq!(server.get("/status").status, 200);
    assert!(!has_said_goodbye(&master));

    site.clear_faults();
    assert_eq!(server.wait_for_exit(), Some(0));
    assert_eq!(site.db.row(running), Row::MADE);
    assert_eq!(site.db.row(waiting), Row::UNTRIED);
    wait_until("the goodbye", || has_said_goodbye(&master));
    assert_eq!(master.packets(UGC_MODELS_MADE).len(), 1);
}

#[test]
fn a_lost_link_ends_the_process() {
    let site = Site::sqlite();
    let leaving_master = Master::start(PASSWORD);
    let mut server = launch_under(&leaving_master, &site);
    leaving_master.send(&GOODBYE);
    assert_eq!(server.wait_for_exit(), Some(0));
    assert_contains(&server.log(), "the master closed the link");

    let silent_master = Master::start(PASSWORD);
    let mut server = launch_under(&silent_master, &site);
    silent_master.state().loss = 1.0;
    assert_eq!(server.wait_for_exit(), Some(0));
    assert_contains(&server.log(), "the master stopped answering");
}

#[test]
fn it_stands_alone_beside_a_stock_master_and_keeps_trying_one_that_wants_it() {
    let site = Site::sqlite();
    let master = Master::start(PASSWORD);
    site.db.set_master(master.port, "stale");
    for (masters_setting, own_setting) in [
        ("enable_ugc_server=0", ""),
        ("enable_ugc_server=1", "master_link=off"),
    ] {
        site.write("masterconfig.ini", masters_setting);
        let server = site.start_with(&format!("log_debug_statements=1 {own_setting}"));
        server.wait_for_log("The master link is off");
        server.stop(&[]);
    }
    assert_eq!(master.state().open_requests, 0);

    site.write("masterconfig.ini", "");
    site.db.migrate_to_latest();
    site.db.execute(
        "INSERT INTO server_config (file, name, web_value)
            VALUES ('masterconfig.ini', 'enable_ugc_server', '1')",
    );
    let server = site.start_with("");
    server.wait_for_log("refused the password");
    site.db.set_master(master.port, PASSWORD);
    server.wait_for_status("/masterLinked", true);
    server.stop(&["refused the password"]);
    wait_until("the goodbye", || has_said_goodbye(&master));
    assert_no_offences(&master);
}

#[test]
fn noise_and_strangers_are_ignored() {
    let site = Site::sqlite();
    let master = Master::start(PASSWORD);
    let server = launch_under(&master, &site);

    let servers_address = master.state().peer.unwrap();
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    stranger
        .send_to(&next_datagram_with_a_shutdown(), servers_address)
        .unwrap();

    let mut random = Random::new(1);
    for length in (0..900).step_by(9) {
        let noise = (0..length).map(|_| random.bits() as u8).collect();
        master.state().raw.push(noise);
    }
    // This arrives after all of that.
    master.send_packet(CONFIG_RELOAD, &[]);
    server.wait_for_log("Reloaded");
    assert_eq!(server.status()["masterLinked"], true);
    server.stop(&[]);
}

/// What the master itself would send, having sent nothing but its acceptance so far.
fn next_datagram_with_a_shutdown() -> Vec<u8> {
    const LU_PACKET: u8 = 0x53;
    const MASTER_SERVICE: u8 = 6;
    let shutdown = Frame {
        number: 1,
        delivery: Delivery::ReliableOrdered,
        order: Some(Order {
            channel: 0,
            place: 0,
        }),
        split: None,
        payload: vec![LU_PACKET, MASTER_SERVICE, 0, SHUTDOWN, 0, 0, 0, 0],
    };
    let datagram = Datagram {
        acks: None,
        time: Some(0),
        frames: vec![shutdown],
    };
    datagram.encode()
}

#[test]
fn a_stop_signal_ends_the_wait_for_a_port_that_the_last_server_still_holds() {
    let site = Site::sqlite();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    site.write("masterconfig.ini", "enable_ugc_server=1");
    site.configure(&format!("port={}", taken.local_addr().unwrap().port()));
    let server = Server::spawn(site.command());
    server.wait_for_log("Setting port = ");
    // A server that sat the wait out would end with an error.
    server.stop(&[]);
}
