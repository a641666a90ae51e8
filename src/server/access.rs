//! API keys and signed URLs.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Uri, header};
use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};

use crate::dialect::Fields;
use crate::model::{Error, ErrorKind, Result};

pub struct Access {
    /// Digests have one length, so comparing them tells nothing of a key's.
    api_keys: Vec<[u8; 32]>,
    signers: Vec<Hmac<Sha256>>,
}

/// Why a request may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
    Key,
    Signed,
    /// It shows nothing, and the server or the source asks for nothing.
    Anonymous,
}

pub fn signer(key: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes keys of any length")
}

pub fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

impl Access {
    pub fn new(api_keys: &[String], signing_keys: &[String]) -> Self {
        Self {
            api_keys: api_keys.iter().map(|key| Sha256::digest(key).into()).collect(),
            signers: signing_keys.iter().map(|key| signer(key.as_bytes())).collect(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.api_keys.is_empty() && self.signers.is_empty()
    }

    pub fn knows(&self, key: &[u8]) -> bool {
        let digest: [u8; 32] = Sha256::digest(key).into();
        self.api_keys.iter().fold(Choice::from(0), |found, known| found | known.ct_eq(&digest)).into()
    }

    pub fn has_bearer(&self, headers: &HeaderMap) -> bool {
        let credentials =
            headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked("Bearer ".len()));
        credentials.is_some_and(|(scheme, key)| scheme.eq_ignore_ascii_case(b"Bearer ") && self.knows(key.trim_ascii()))
    }

    /// A path or a whole URL with its signature by the first signing key, or why that cannot be.
    pub fn sign(&self, url: &str) -> Result<String, &'static str> {
        let uri: Uri = url.parse().map_err(|_| "The path must be percent-encoded, as a client sends it.")?;
        let target = uri.path_and_query().map(|target| target.as_str());
        let target = target.filter(|target| target.starts_with('/') && url.ends_with(target));
        let target = target.ok_or("Give a path that begins with /, such as /resize?width=800.")?;
        let signer = self.signers.first().ok_or("auth.signing_keys is empty.")?.clone();
        let signature = BASE64_URL_SAFE_NO_PAD.encode(signer.chain_update(target).finalize().into_bytes());
        Ok(format!("{url}{}signature={signature}", if target.contains('?') { '&' } else { '?' }))
    }

    /// Checks a request, and takes `signature` and `expires` out of its query's `fields`. Returns when it expires.
    pub fn admit(&self, request: &Parts, fields: &mut Fields, public: bool) -> Result<(Grant, Option<u64>)> {
        let signed = fields.iter().any(|(name, _)| name == "signature");
        let is_expiry = |name: &str| name.trim().eq_ignore_ascii_case("expires");
        let expiries = fields.iter().filter(|(name, value)| is_expiry(name) && !value.is_empty());
        let expiries: Result<Vec<u64>, _> = expiries.map(|(_, value)| value.trim().parse()).collect();
        fields.retain(|(name, _)| name != "signature" && !is_expiry(name));
        let grant = match signed {
            _ if self.has_bearer(&request.headers) => Grant::Key,
            _ if self.is_open() => Grant::Anonymous,
            false if public => Grant::Anonymous,
            true => self
                .verify(request.uri.path_and_query().map_or("", |target| target.as_str()))
                .map(|()| Grant::Signed)?,
            false => {
                let detail = "This server needs a valid key, as Authorization: Bearer KEY, or a signed URL.";
                return Err(Error::new(ErrorKind::Unauthorized, detail));
            }
        };
        let expires =
            expiries.map_err(|_| Error::invalid("expires must be a time in Unix seconds."))?.into_iter().min();
        match expires {
            Some(time) if time < unix_time() => Err(forbidden("The URL has expired.")),
            None if grant == Grant::Signed && request.method == Method::POST => {
                Err(forbidden("A signed POST needs expires."))
            }
            _ => Ok((grant, expires)),
        }
    }

    fn verify(&self, target: &str) -> Result<()> {
        let split = target.rsplit_once("&signature=").or_else(|| target.split_once("?signature="));
        let valid = split.is_some_and(|(signed, signature)| {
            let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
            self.signers.iter().any(|signer| signer.clone().chain_update(signed).verify_slice(&signature).is_ok())
        });
        if valid {
            Ok(())
        } else {
            Err(forbidden("The signature is wrong. It must come last, and covers the path and query exactly as sent."))
        }
    }
}

pub fn forbidden(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::Forbidden, detail)
}
