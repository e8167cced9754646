use std::net::{TcpListener, UdpSocket};

use ugc_core::random::Random;
use ugc_server::link::datagram::{Datagram, Delivery, Frame, Order};

use crate::harness::{ID, Master, Server, Site, let_time_pass, model, wait_until};

const PASSWORD: &str = "$2a$13$salted";
const SERVER_INFO: u32 = 3;
const SHUTDOWN: u8 = 13;

fn launched(site: &Site, loss: f32) -> (Master, Server) {
    let master = Master::start(PASSWORD);
    master.state().loss = loss;
    site.write("masterconfig.ini", "enable_ugc_server=1\n");
    site.db.set_master(master.port, PASSWORD);
    let server = site.start();
    master.wait_for_packet(SERVER_INFO);
    (master, server)
}

fn has_said_goodbye(master: &Master) -> bool {
    master.state().messages.contains(&vec![0x13])
}

/// Takes a traffic report apart to its last byte, and returns its routes and gauges.
fn read_report(mut body: &[u8]) -> (Vec<String>, Vec<(String, f64)>) {
    fn number(body: &mut &[u8], bytes: usize) -> u64 {
        body.split_off(..bytes)
            .unwrap()
            .iter()
            .take(8)
            .rev()
            .fold(0, |value, byte| value << 8 | u64::from(*byte))
    }
    fn text(body: &mut &[u8]) -> String {
        let length = number(body, 2) as usize;
        String::from_utf8(body.split_off(..length).unwrap().into()).unwrap()
    }
    fn requests(body: &mut &[u8]) {
        let (total, by_status, _bytes) = (
            number(body, 8),
            (0..5).map(|_| number(body, 8)).sum::<u64>(),
            number(body, 8),
        );
        let samples: u64 = (0..number(body, 1)).map(|_| number(body, 5) >> 8).sum();
        assert_eq!([by_status, samples], [total; 2]);
        number(body, 8);
    }
    let body = &mut body;
    assert_eq!([number(body, 2), number(body, 8)], [8, 0]);
    for _ in 0..number(body, 2) {
        assert!(number(body, 40) > 1_700_000_000);
        requests(body);
    }
    let message_types = number(body, 2) as usize;
    number(body, 24 * message_types);
    let routes = (0..number(body, 2))
        .map(|_| (text(body), requests(body)).0)
        .collect();
    number(body, 4 + 40 + 8);
    let gauges = (0..number(body, 2))
        .map(|_| (text(body), f64::from_bits(number(body, 8))))
        .collect();
    assert!(body.is_empty());
    (routes, gauges)
}

#[test]
fn through_lost_datagrams_it_announces_reports_reloads_and_shuts_down() {
    let site = Site::sqlite();
    let (master, mut server) = launched(&site, 0.25);
    assert_eq!(
        master.wait_for_packet(SERVER_INFO),
        [
            &[0xDC, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0][..],
            b"localhost",
            &[0; 24]
        ]
        .concat()
    );
    site.db.add_model(ID, &model(1, 21));
    assert_eq!(
        master.wait_for_packet(37),
        [&[1, 0][..], &ID.to_le_bytes()].concat()
    );
    assert_eq!(site.db.row(ID), "1|1|");
    server.download(ID, "nif");

    wait_until("a report of the download", || {
        master.packets(36).iter().any(|report| {
            read_report(report)
                .0
                .contains(&"GET /ugc/:folder/:type/:file".into())
        })
    });
    let (_, gauges) = read_report(&master.packets(36).pop().unwrap());
    let names = "workers_busy workers_queued workers_threads ugc_made_total ugc_failed_total ugc_evicted_total ugc_stored_bytes ugc_max_storage_bytes cpu_percent memory_mb job_memory_mb throttled";
    assert!(gauges.iter().map(|(name, _)| name).eq(names.split(' ')) && gauges[3].1 == 1.0);

    master.send_packet(19, b"\x01\x02\x03\x04a player's name");
    master.send_packet(44, &[&[9, 0, 0, 0, 8, 0][..], &[0; 13]].concat());
    assert_eq!(
        master.wait_for_packet(45)[..15],
        [9, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]
    );
    site.configure("max_memory_mb=9");
    master.send_packet(28, &[]);
    server.wait_for_status("/limits/maxMemoryBytes", 9 << 20);

    master.state().loss = 0.0;
    master.send_packet(SHUTDOWN, &[]);
    wait_until("the goodbye", || has_said_goodbye(&master));
    assert!(
        TcpListener::bind(("127.0.0.1", server.port)).is_ok(),
        "the port is free for the successor"
    );
    assert_eq!(
        (server.wait_for_exit(), master.packets(SERVER_INFO).len()),
        (Some(0), 1)
    );
    assert!(
        master.state().offences.is_empty()
            && !server.log().contains(PASSWORD)
            && !server.log().contains("a player's name")
    );
}

#[test]
fn retiring_finishes_the_running_job_and_leaves_the_rest_pending() {
    let site = Site::sqlite();
    [ID, ID + 1]
        .into_iter()
        .for_each(|id| site.db.add_model(id, &model(1, 21)));
    site.inject(&format!("stall {}", ID + 1));
    let (master, mut server) = launched(&site, 0.0);
    wait_until("the claim", || site.db.row(ID + 1) == "0|1|");
    master.send_packet(41, &[]);
    server.wait_for_log("Retiring");
    assert!(server.get("/status").status == 200 && !has_said_goodbye(&master));
    site.inject("");
    assert_eq!(
        (
            server.wait_for_exit(),
            [ID + 1, ID].map(|id| site.db.row(id))
        ),
        (Some(0), ["1|1|".into(), "0|0|".into()])
    );
    assert!(master.packets(37).len() == 1 && has_said_goodbye(&master));
}

#[test]
fn a_lost_link_ends_the_process() {
    let site = Site::sqlite();
    let (master, mut server) = launched(&site, 0.0);
    master.send(&[0x13]);
    assert!(
        server.wait_for_exit() == Some(0) && server.log().contains("the master closed the link")
    );
    let (master, mut server) = launched(&site, 0.0);
    master.state().loss = 1.0;
    assert!(
        server.wait_for_exit() == Some(0) && server.log().contains("the master stopped answering")
    );
}

#[test]
fn it_stands_alone_beside_a_stock_master_and_keeps_trying_one_that_wants_it() {
    let (site, master) = (Site::sqlite(), Master::start(PASSWORD));
    site.db.set_master(master.port, "stale");
    for (settings, enabled) in [("", 0), ("master_link=off", 1)] {
        site.write("masterconfig.ini", format!("enable_ugc_server={enabled}"));
        let server = site.start_with(settings);
        server.wait_for_log("The database is ready");
        let_time_pass();
        server.stop(&[]);
    }
    assert_eq!(master.state().open_requests, 0);

    site.write("masterconfig.ini", "");
    site.db.migrate_to_latest();
    site.db.execute(
        "INSERT INTO server_config (file, name, web_value) VALUES ('masterconfig.ini', 'enable_ugc_server', '1')",
    );
    let server = site.start_with("");
    server.wait_for_log("refused the password");
    site.db.set_master(master.port, PASSWORD);
    server.wait_for_status("/masterLinked", true);
    server.stop(&["refused the password"]);
    assert!(has_said_goodbye(&master) && master.state().offences.is_empty());
}

#[test]
fn noise_and_strangers_are_ignored() {
    let (site, mut random) = (Site::sqlite(), Random::new(1));
    let (master, server) = launched(&site, 0.0);
    let shutdown = Frame {
        number: 1,
        delivery: Delivery::ReliableOrdered,
        order: Some(Order {
            channel: 0,
            place: 0,
        }),
        split: None,
        payload: vec![0x53, 6, 0, SHUTDOWN, 0, 0, 0, 0],
    };
    let forged = Datagram {
        acks: None,
        time: Some(0),
        frames: vec![shutdown],
    }
    .encode();
    UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .send_to(&forged, master.state().peer.unwrap())
        .unwrap();
    master
        .state()
        .raw
        .extend((0..100).map(|length| (0..length * 9).map(|_| random.bits() as u8).collect()));
    master.send_packet(28, &[]);
    server.wait_for_log("Reloaded");
    assert_eq!(server.status()["masterLinked"], true);
    server.stop(&[]);
}
