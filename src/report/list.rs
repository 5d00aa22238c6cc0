//! A plan as the `List` that `kubectl get aq,asc` would print once the controller had settled.

use std::io::Write;

use serde::{Serialize, Serializer};

use crate::api::{Queue, SubCluster};
use crate::engine::Plan;
use crate::{manifest, status};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    api_version: &'static str,
    kind: &'static str,
    items: Items<'a>,
}

/// Each item is made as it is written, so that a large plan is never held twice.
struct Items<'a>(&'a Plan);

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    Queue(Box<Queue>),
    SubCluster(Box<SubCluster>),
}

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let queues = status::settled_queues(self.0).map(|queue| Item::Queue(queue.into()));
        serializer.collect_seq(
            queues.chain(status::settled_sub_clusters(self.0).map(|other| Item::SubCluster(other.into()))),
        )
    }
}

fn list(plan: &Plan) -> List<'_> {
    List { api_version: "v1", kind: "List", items: Items(plan) }
}

pub fn json(plan: &Plan, out: &mut impl Write) -> std::io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &list(plan))?;
    writeln!(out)
}

pub fn yaml(plan: &Plan, out: &mut impl Write) -> std::io::Result<()> {
    out.write_all(manifest::to_document(&list(plan)).map_err(std::io::Error::other)?.as_bytes())
}
