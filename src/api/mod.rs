//! The two kinds: their types, schemas, the rules for one object, and condition reasons.
//!
//! A doc comment on a field is its description in the CRD, so it is written for `kubectl explain`.

mod by_name;
mod crd;
mod kubernetes;
mod older_servers;
mod overrides;
mod queue;
mod queue_status;
mod reason;
pub mod rules;
mod schema;
mod selector;
mod settings;
mod stored;
mod sub_cluster;
mod words;
mod yarn;

use std::time::Duration;

pub use by_name::ByName;
pub use crd::{crds, validation_schemas};
pub use kubernetes::*;
pub use older_servers::{FULL_RULES_SINCE, crds_for_older_servers};
pub use overrides::*;
pub use queue::*;
pub use queue_status::*;
pub use reason::*;
pub use selector::*;
pub use settings::*;
pub use stored::{Kind, Stored, stored_time};
pub use sub_cluster::*;
pub use words::*;
pub use yarn::*;

use crate::units::Percent;

pub const GROUP: &str = "apportion.dev";
pub const API_VERSION: &str = "apportion.dev/v1alpha1";

/// The label on every Queue that the controller made.
pub const AUTO_CREATED_LABEL: &str = "apportion.dev/auto-created";

/// Set to `"true"` on a SubCluster, as an annotation or a label, it holds all enforcement there.
pub const PAUSED_KEY: &str = "apportion.dev/paused";

/// The name of the controller's Lease, in its own namespace.
pub const LEASE_NAME: &str = "apportion";

/// The partition of nodes without a label.
pub const DEFAULT_PARTITION: &str = "default";

/// Limits for one tree.
pub const MAX_PARTITIONS: usize = 32;
pub const MAX_RESOURCES: usize = 16;
pub const MAX_SUB_CLUSTERS: usize = 64;
pub const MAX_LEVELS: usize = 64;
pub const MAX_QUEUES: usize = 100_000;
/// Queues × sub-clusters × partitions × resources. Each takes 16 to 48 bytes in a pass.
pub const MAX_FIGURES: usize = 20_000_000;
/// A queue's sub-clusters × partitions × resources must be below this, for its status to fit in etcd.
pub const STATUS_FIGURES_LIMIT: usize = 8000;

/// What an unset field means. `import` leaves out a value that equals one of these.
pub const DEFAULT_AM_SHARE: Percent = Percent::from_millionths(100_000);
pub const DEFAULT_MAX_APPLICATIONS: u32 = 10_000;
pub const DEFAULT_MAX_QUEUES: u32 = 1000;
pub const DEFAULT_MAX_DEPTH: u32 = 2;
pub const DEFAULT_EXPIRY: Duration = Duration::from_secs(300);

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
