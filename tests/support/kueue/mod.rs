//! Kueue's objects as an administrator writes them, each as one YAML document.

mod groups;
mod random;

pub use groups::groups;
#[allow(unused_imports, reason = "each test program uses a part")]
pub use random::*;

/// From its kind, its name and the inside of its spec. A LocalQueue's name is `namespace/name`.
pub fn object(kind: &str, name: &str, spec: &str) -> String {
    let metadata = match name.split_once('/') {
        Some((namespace, name)) => format!("name: {name}, namespace: {namespace}"),
        None => format!("name: {name}"),
    };
    format!(
        "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: {kind}\nmetadata: {{{metadata}}}\nspec: {{{spec}}}\n"
    )
}

pub fn flavor(name: &str, spec: &str) -> String {
    object("ResourceFlavor", name, spec)
}

/// With quota as [`groups`] reads it. Any namespace may submit to it.
pub fn cluster_queue(name: &str, quota: &str, fields: &str) -> String {
    object(
        "ClusterQueue",
        name,
        &format!("namespaceSelector: {{}}, resourceGroups: {}, {fields}", groups(quota)),
    )
}

pub fn local_queue(key: &str, cluster_queue: &str) -> String {
    object("LocalQueue", key, &format!("clusterQueue: {cluster_queue}"))
}
