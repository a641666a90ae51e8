//! The cryptography behind every TLS connection.

/// Must come before any HTTP client is made. A program that embeds the server may have chosen already, and that stands.
pub fn choose_cryptography() {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
