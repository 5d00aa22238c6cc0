//! One guarantee's division once more, with its steps, for `explain`.

use super::column::{Holding, Measure};
use super::divide::{self, Ask, Claim, Part, Steps};
use crate::engine::{NodeId, Partition, Resolved, Tree};

/// How one guarantee came about.
#[derive(Debug, Clone, Copy)]
pub struct Derivation {
    pub settings: Resolved,
    pub claim: Claim,
    pub steps: Steps,
    pub part: Part,
}

impl Tree {
    /// The arithmetic behind a guarantee, from the same division that produced it. The root has none.
    pub fn derivation(&self, node: NodeId, partition: &Partition, resource: usize) -> Option<Derivation> {
        let parent = self.nodes[node].parent?;
        let [guaranteed, max] =
            [&partition.guaranteed, partition.own_max()].map(|table| table.get(parent, resource));
        let measure =
            Measure::real(&partition.name, &partition.resources[resource], partition.capacity[resource]);
        self.derive(node, partition, measure, Holding { guaranteed, max })
    }

    /// The same for a tree without capacity, in [`Partition::WHOLE`]ths of a resource that no queue names.
    pub fn share_derivation(&self, node: NodeId, partition: &Partition) -> Option<Derivation> {
        let (guaranteed, max) = partition.own_fractions()[self.nodes[node].parent?];
        let measure =
            Measure { partition: &partition.name, resource: None, total: Partition::WHOLE, scale: 0 };
        self.derive(node, partition, measure, Holding { guaranteed, max })
    }

    fn derive(
        &self,
        node: NodeId,
        partition: &Partition,
        measure: Measure<'_>,
        of_parent: Holding,
    ) -> Option<Derivation> {
        let parent = self.nodes[node].parent?;
        let first = self.nodes[parent].children.start;
        let mut claims = measure.claims(self, parent, of_parent, false);
        for &child in partition.left_out.range(self.nodes[parent].children.clone()) {
            claims[child - first].ask = Ask::Nothing;
        }
        let (parts, steps) = divide::divide(of_parent.guaranteed, &claims);
        let settings = measure.resolve(self.nodes[node].settings());
        Some(Derivation { settings, claim: claims[node - first], steps, part: parts[node - first] })
    }
}
