//! Notes whether nasm was there to build libjpeg's x86 assembly, so that start-up can say when it was not.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(built_without_nasm)");
    let needs_nasm = std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch.starts_with("x86"));
    if needs_nasm && std::process::Command::new("nasm").arg("-v").output().is_err() {
        println!("cargo::rustc-cfg=built_without_nasm");
    }
}
