//! The `pantograph` program.

/// The system's allocator returns each large picture to the kernel, and faulting the next one in costs more than
/// decoding it on a GPU.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pantograph::main()
}
