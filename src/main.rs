use std::process::ExitCode;

fn main() -> ExitCode {
    apportion::main()
}
