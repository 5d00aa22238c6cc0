//! Whole-or-nothing templates: which auto-created children get theirs in a partition.

use super::divide::{Ask, Claim, fine, left_by_amounts};
use crate::api::Kind;
use crate::engine::{NodeId, Tree};

/// One column of a family: what the parent has, and what its children claim.
pub struct Offer<'a> {
    pub available: u64,
    pub claims: &'a [Claim],
}

/// The positions among the children of those that are left out. A position past the last child is the next one.
pub fn left_out(
    tree: &Tree,
    partition: &str,
    busy: &[bool],
    parent: NodeId,
    offers: &[Offer<'_>],
) -> Vec<usize> {
    let children = tree.nodes[parent].children.clone();
    let node = |position: usize| children.clone().nth(position);
    let is_scarce = |position: &usize| {
        node(*position).is_none_or(|child| tree.nodes[child].auto.is_some())
            && offers.iter().any(|offer| !matches!(offer.claims[*position].ask, Ask::Weight { .. }))
    };
    let count = offers.first().map_or(0, |offer| offer.claims.len());
    let mut waiting: Vec<usize> = (0..count).filter(is_scarce).collect();
    if waiting.is_empty() {
        return waiting;
    }

    // For each column: the base of percentages, and what the other children's needs leave of it.
    let mut rooms: Vec<(u64, u128)> = offers
        .iter()
        .map(|offer| {
            let left = left_by_amounts(offer.available, offer.claims);
            let others = (0..count).filter(|position| !is_scarce(position));
            (
                left,
                others.fold(fine(left), |room, position| {
                    room.saturating_sub(offer.claims[position].fine_need(left))
                }),
            )
        })
        .collect();
    waiting.sort_by_cached_key(|&position| {
        let rank = node(position).map(|child| {
            let object = &tree.nodes[child].object;
            let stored = object.status.as_ref().and_then(|status| status.partitions.get(partition));
            let is_holder = stored.is_some_and(|stored| {
                stored.absolute_capacity.millionths() > 0 || !stored.guaranteed.is_zero()
            });
            (!busy[child], !is_holder, object.seniority().0)
        });
        (rank.is_none(), rank)
    });
    waiting.retain(|&position| {
        let need = |column: usize, left: u64| offers[column].claims[position].fine_need(left);
        let fits = rooms.iter().enumerate().all(|(column, &(left, room))| need(column, left) <= room);
        if fits {
            rooms.iter_mut().enumerate().for_each(|(column, (left, room))| *room -= need(column, *left));
        }
        !fits
    });
    waiting
}
