use std::process::ExitCode;

/// Reading files is mostly small allocations, which the system's allocator makes slower. Huge pages are off, as
/// they would nearly double a small controller's memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    apportion::main()
}
