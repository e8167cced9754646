//! Which client a request is from. Behind a trusted proxy, that is whom the proxy names.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Once;

use actix_web::HttpRequest;
use actix_web::http::header::X_FORWARDED_FOR;

use crate::messages::ClientAddress;
use crate::settings::Networks;

pub fn client_of(request: &HttpRequest, trusted_proxies: &Networks) -> ClientAddress {
    address_of(request, |address| trusted_proxies.contains(address)).into()
}

pub fn address_of(request: &HttpRequest, is_trusted_proxy: impl Fn(IpAddr) -> bool) -> IpAddr {
    // A connection that has been reset may no longer know its peer.
    let peer = request.peer_addr().map(|address| address.ip());
    let mut client = peer.unwrap_or(Ipv4Addr::UNSPECIFIED.into());
    let headers = request.headers().get_all(X_FORWARDED_FOR);
    if headers.len() > 0 && !is_trusted_proxy(client) {
        mention_untrusted_proxy(client);
    }

    // Each proxy adds its own peer at the end. What stands before that is the peer's own claim.
    let lists = headers.map(|list| list.to_str().unwrap_or_default());
    for entry in lists.rev().flat_map(|list| list.rsplit(',')) {
        match parse_entry(entry.trim()) {
            Some(named) if is_trusted_proxy(client) => client = named,
            _ => break,
        }
    }
    client
}

/// Some proxies add the port.
fn parse_entry(entry: &str) -> Option<IpAddr> {
    match entry.parse::<SocketAddr>() {
        Ok(with_port) => Some(with_port.ip()),
        Err(_) => entry.trim_matches(['[', ']']).parse().ok(),
    }
}

fn mention_untrusted_proxy(peer: IpAddr) {
    static NOTICE: Once = Once::new();
    NOTICE.call_once(|| {
        tracing::info!(
            "Notice: the X-Forwarded-For that {peer} sends is ignored. If that is a proxy of \
             yours, name it in trusted_proxies"
        );
    });
}

#[cfg(test)]
mod tests {
    use actix_web::test::TestRequest;

    use super::*;

    #[track_caller]
    fn check(peer: &str, forwarded_for: &[&str], expected: &str) {
        let mut request = TestRequest::get().peer_addr(SocketAddr::new(peer.parse().unwrap(), 1));
        for list in forwarded_for {
            request = request.append_header((X_FORWARDED_FOR, *list));
        }
        let trusted = Networks::parse("10.0.0.0/8, ::1").unwrap();
        let client = client_of(&request.to_http_request(), &trusted);
        assert_eq!(client.to_string(), expected);
    }

    #[test]
    fn only_trusted_proxies_are_believed() {
        check("192.0.2.1", &["192.0.2.9"], "192.0.2.1");
        check("10.0.0.1", &[], "10.0.0.1");
        check("10.0.0.1", &["192.0.2.9"], "192.0.2.9");
        check("::ffff:10.0.0.1", &["192.0.2.9:5000"], "192.0.2.9");
        check("::1", &["192.0.2.7,192.0.2.9 , 10.0.0.2"], "192.0.2.9");
        check("::1", &["192.0.2.7", "192.0.2.9"], "192.0.2.9");
        check("10.0.0.1", &["192.0.2.7, unknown"], "10.0.0.1");
    }

    #[test]
    fn an_ipv6_network_is_one_client() {
        check("2001:db8:0:1::5", &[], "2001:db8:0:1::/64");
        check("::1", &["[2001:db8:0:1:ffff::9]"], "2001:db8:0:1::/64");
    }
}
