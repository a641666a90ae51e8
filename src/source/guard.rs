//! Keeps a wildcard source from restricted addresses. It is the client's resolver, so what it judges is what is connected to.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::Semaphore;
use url::{Host, Url};

use super::address::{Restricted, restriction};
use crate::model::{Error, ErrorKind};

/// A lookup keeps its thread however long it takes, and clients choose the names.
static LOOKUPS: Semaphore = Semaphore::const_new(128);

#[derive(Clone)]
pub struct Guard {
    allowed: Arc<[Restricted]>,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("The URL leads to a {0} address, which the source's allow_addresses does not allow.")]
pub struct Refused(Restricted);

impl Guard {
    pub fn new(allowed: &[Restricted]) -> Self {
        Self { allowed: allowed.into() }
    }

    fn check(&self, address: IpAddr) -> Result<(), Refused> {
        restriction(address).filter(|kind| !self.allowed.contains(kind)).map_or(Ok(()), |kind| Err(Refused(kind)))
    }

    /// A URL that has an address for its host never gets to a resolver.
    pub fn check_literal(&self, url: &Url) -> Result<(), Refused> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(address.into()),
            Some(Host::Ipv6(address)) => self.check(address.into()),
            Some(Host::Domain(_)) | None => Ok(()),
        }
    }

    /// Those that may be connected to. If there is none, the error tells why.
    fn sift(&self, addresses: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, Refused> {
        let refusal = addresses.iter().find_map(|address| self.check(address.ip()).err());
        let allowed: Vec<_> = addresses.into_iter().filter(|address| self.check(address.ip()).is_ok()).collect();
        refusal.filter(|_| allowed.is_empty()).map_or(Ok(allowed), Err)
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let turn = LOOKUPS.acquire().await?;
            let look_up = move || {
                let _held = turn;
                (name.as_str(), 0).to_socket_addrs()
            };
            let found = tokio::task::spawn_blocking(look_up).await??.collect();
            Ok(Box::new(guard.sift(found)?.into_iter()) as Addrs)
        })
    }
}

impl Refused {
    /// The refusal that made a request fail, if one did.
    pub fn behind(error: &(dyn std::error::Error + 'static)) -> Option<Self> {
        std::iter::successors(Some(error), |error| error.source()).find_map(|error| error.downcast_ref().copied())
    }
}

impl From<Refused> for Error {
    fn from(refusal: Refused) -> Self {
        Self::new(ErrorKind::NotFound, refusal.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_several_addresses_keeps_only_those_allowed() {
        let [public, private, loopback] = ["1.1.1.1:0", "10.0.0.1:0", "[::1]:0"].map(|text| text.parse().unwrap());
        let guard = Guard::new(&[Restricted::Private]);
        assert_eq!(guard.sift(vec![loopback, public, private]).unwrap(), [public, private]);
        assert!(guard.sift(vec![loopback]).is_err());
    }

    #[test]
    fn every_way_to_write_an_address_is_judged() {
        for host in
            ["127.0.0.1", "127.1", "0x7f000001", "2130706433", "0177.0.0.1", "[::1]", "[::ffff:7f00:1]", "127.0.0.1."]
        {
            let url = Url::parse(&format!("http://{host}/a.jpg")).unwrap();
            assert!(Guard::new(&[Restricted::Private]).check_literal(&url).is_err(), "{host}");
            assert!(Guard::new(&[Restricted::Loopback]).check_literal(&url).is_ok(), "{host}");
        }
    }
}
