//! Watch, snapshot, plan, write what differs.

pub mod cluster;
