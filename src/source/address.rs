//! Tells public addresses from those that a client must not be able to reach through us.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Restricted {
    /// Any that is not for a single host on the internet, and is neither of the others.
    Private,
    Loopback,
    /// Clouds hand out their credentials at such an address.
    LinkLocal,
}

use Restricted::{LinkLocal, Loopback, Private};

/// From IANA's registry of special-purpose addresses. The first network that holds an address counts.
const IPV4_NETWORKS: [([u8; 4], u32, Restricted); 17] = [
    // Linux takes 0.0.0.0 for this host.
    ([0, 0, 0, 0], 8, Loopback),
    ([127, 0, 0, 0], 8, Loopback),
    ([169, 254, 0, 0], 16, LinkLocal),
    // Azure's, Oracle's and Alibaba Cloud's metadata services lie outside the link-local network.
    ([168, 63, 129, 16], 32, LinkLocal),
    ([192, 0, 0, 192], 32, LinkLocal),
    ([100, 100, 100, 200], 32, LinkLocal),
    ([10, 0, 0, 0], 8, Private),
    ([100, 64, 0, 0], 10, Private),
    ([172, 16, 0, 0], 12, Private),
    ([192, 0, 0, 0], 24, Private),
    ([192, 0, 2, 0], 24, Private),
    ([192, 88, 99, 0], 24, Private),
    ([192, 168, 0, 0], 16, Private),
    ([198, 18, 0, 0], 15, Private),
    ([198, 51, 100, 0], 24, Private),
    ([203, 0, 113, 0], 24, Private),
    // Multicast, reserved and broadcast.
    ([224, 0, 0, 0], 3, Private),
];

/// `None` for a public address.
pub fn restriction(address: IpAddr) -> Option<Restricted> {
    match address {
        IpAddr::V4(address) => of_ipv4(address),
        IpAddr::V6(address) => of_ipv6(address),
    }
}

fn of_ipv4(address: Ipv4Addr) -> Option<Restricted> {
    let holds = |network: [u8; 4], bits: u32| (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= bits;
    IPV4_NETWORKS.iter().find(|&&(network, bits, _)| holds(network, bits)).map(|&(.., kind)| kind)
}

fn of_ipv6(address: Ipv6Addr) -> Option<Restricted> {
    let inner = |high: u16, low: u16| of_ipv4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // An IPv4 address within: mapped, compatible (with :: and ::1), translated, behind NAT64, and 6to4.
        [0, 0, 0, 0, 0, 0xFFFF | 0, high, low]
        | [0, 0, 0, 0, 0xFFFF, 0, high, low]
        | [0x64, 0xFF9B, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => inner(high, low),
        // The second is the metadata service of AWS.
        [0xFE80..=0xFEBF, ..] | [0xFD00, 0xEC2, ..] => Some(LinkLocal),
        // Teredo and other protocols, and examples.
        [0x2001, 0..0x200 | 0xDB8, ..] | [0x3FFF, 0..0x1000, ..] => Some(Private),
        [0x2000..=0x3FFF, ..] => None,
        _ => Some(Private),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_address_has_its_kind() {
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 169.253.0.1 \
                      198.20.0.0 223.255.255.255 2606:4700::1111 2001:200::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::";
        let loopback = "127.0.0.1 127.255.255.254 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::";
        let link_local = "169.254.169.254 168.63.129.16 100.100.100.200 fe80::1 febf::1 fd00:ec2::254 ::ffff:169.254.0.1 \
                          ::ffff:0:a9fe:1";
        let private = "10.0.0.1 100.64.0.0 172.16.0.0 172.31.255.255 192.168.1.1 192.0.0.170 198.19.0.1 224.0.0.1 \
                       255.255.255.255 fc00::1 fd12::1 fec0::1 ff02::1 2001::1 2001:db8::1 64:ff9b:1::1 ::ffff:10.0.0.1";
        for (addresses, kind) in
            [(public, None), (loopback, Some(Loopback)), (link_local, Some(LinkLocal)), (private, Some(Private))]
        {
            for address in addresses.split_whitespace() {
                assert_eq!(restriction(address.parse().unwrap()), kind, "{address}");
            }
        }
    }
}
