//! Each scheduler's own configuration, without a client.

pub mod yarn;
