//! imgproxy's signatures, and its bearer secret.

use axum::http::HeaderMap;
use base64::prelude::*;
use hmac::Mac;
use subtle::ConstantTimeEq;

use crate::model::{Error, ErrorKind, Result};
use crate::server::Access;
use crate::server::access::{forbidden, signer};

pub struct Guard {
    /// With none, URLs need no signature.
    pub secrets: Vec<Secret>,
    pub signature_bytes: usize,
    /// Its keys pass for the signature of any URL.
    pub trusted_signatures: Access,
    /// If it has keys, every request needs one of them as well as its signature.
    pub bearers: Access,
}

pub struct Secret {
    pub key: Vec<u8>,
    pub salt: Vec<u8>,
}

impl Guard {
    pub fn is_open(&self) -> bool {
        self.secrets.is_empty() && self.bearers.is_open()
    }

    /// Returns whether a key or a signature vouches for the request. `access` is the server's own.
    pub(super) fn admit(&self, access: &Access, headers: &HeaderMap, signature: &str, signed: &str) -> Result<bool> {
        let needs_secret = !self.bearers.is_open();
        if needs_secret && !self.bearers.has_bearer(headers) {
            return Err(forbidden("the secret is missing or wrong"));
        }
        let has_api_key = !needs_secret && access.has_bearer(headers);
        if has_api_key || self.verifies(signature, signed) {
            Ok(true)
        } else if !self.secrets.is_empty() {
            Err(forbidden("the signature is wrong"))
        } else if needs_secret || access.is_open() {
            Ok(needs_secret)
        } else {
            Err(Error::new(ErrorKind::Unauthorized, "this server needs Authorization: Bearer KEY"))
        }
    }

    fn verifies(&self, signature: &str, path: &str) -> bool {
        if self.trusted_signatures.knows(signature.as_bytes()) {
            return true;
        }
        let given = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
        self.secrets.iter().any(|Secret { key, salt }| {
            let whole = signer(key).chain_update(salt).chain_update(path).finalize().into_bytes();
            whole[..self.signature_bytes].ct_eq(&given).into()
        })
    }
}
