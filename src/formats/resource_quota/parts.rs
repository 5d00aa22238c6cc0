//! One resource of one budget, divided among a leaf's namespaces.

use std::cmp::Reverse;

use crate::units::{ration, saturating_sum, split};

/// With less than this part of the budget free, limits do not move for the sake of headroom.
const SMALLEST_REST: u64 = 50;
/// So many namespaces share a move. It takes more only if those cannot make it.
const FEW: usize = 8;

#[derive(Debug, Clone, Copy, Default)]
pub struct Demand {
    pub limit: Option<u64>,
    pub used: u64,
    /// For its refused Pods. Use and these together fit into the budget.
    pub reserved: u64,
}

/// One namespace's ideal part, and how far from that its limit may stay.
struct Range {
    ideal: u64,
    least: u64,
    most: u64,
    /// How low it goes when another needs more. That leaves it some way above `least`.
    giving_to: u64,
}

/// Each gets what it uses, then what it was refused, then an equal part of the rest. The parts add up to the budget.
/// Use above the budget is cut in proportion, and every part is then less than its use, so that use must fall.
/// That can leave a unit for each namespace undivided.
///
/// Every write makes Kubernetes count again, from a cache that lags admission. So limits that are good enough stay.
pub fn divide(budget: u64, demands: &[Demand]) -> Vec<u64> {
    if demands.len() == 1 {
        return vec![budget];
    }
    let ranges = ranges(budget, demands);
    let start = |(demand, range): (&Demand, &Range)| {
        demand.limit.filter(|limit| (range.least..=range.most).contains(limit)).unwrap_or(range.ideal)
    };
    let mut parts: Vec<u64> = demands.iter().zip(&ranges).map(start).collect();
    let total = saturating_sum(parts.iter().copied());
    if total > budget {
        let mut excess = total - budget;
        let givers =
            fewest(excess, |index| parts[index].saturating_sub(ranges[index].giving_to), parts.len());
        for floor in [|range: &Range| range.ideal, |range: &Range| range.giving_to] {
            let spare = givers.iter().map(|&index| parts[index].saturating_sub(floor(&ranges[index])));
            for (&index, amount) in givers.iter().zip(ration(excess, spare.collect())) {
                parts[index] -= amount;
                excess -= amount;
            }
        }
    } else {
        let shortfall = |index: usize| ranges[index].ideal.saturating_sub(parts[index]);
        let takers = fewest(budget - total, shortfall, parts.len());
        let amounts = ration(budget - total, takers.iter().copied().map(shortfall).collect());
        takers.into_iter().zip(amounts).for_each(|(index, amount)| parts[index] += amount);
    }
    parts
}

fn ranges(budget: u64, demands: &[Demand]) -> Vec<Range> {
    let used: Vec<u64> = demands.iter().map(|demand| demand.used).collect();
    let total = saturating_sum(used.iter().copied());
    if total >= budget {
        let cut = |(proportion, used): (u64, u64)| {
            let most = if total > budget { used.saturating_sub(1).min(budget) } else { used };
            let ideal = proportion.min(most);
            Range { ideal, least: 0, most, giving_to: ideal }
        };
        return split(budget, &used).into_iter().zip(used).map(cut).collect();
    }
    let needs = demands.iter().map(|demand| demand.used + demand.reserved);
    let rest = budget.saturating_sub(needs.clone().sum());
    let headroom = if rest < budget / SMALLEST_REST { 0 } else { rest / demands.len() as u64 / 2 };
    let range = |(need, spare): (u64, u64)| Range {
        ideal: need + spare,
        least: need + headroom,
        most: budget,
        giving_to: need + spare - spare / 4,
    };
    needs.zip(split(rest, &vec![1; demands.len()])).map(range).collect()
}

/// The positions of those that can move the most, until together they can move `amount`.
fn fewest(amount: u64, can_move: impl Fn(usize) -> u64, count: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by_key(|&index| Reverse(can_move(index)));
    let mut moved = 0_u64;
    let needed = positions.iter().take_while(|&&index| {
        let is_needed = moved < amount;
        moved = moved.saturating_add(can_move(index));
        is_needed
    });
    let needed = needed.count();
    positions.truncate(needed.max(FEW));
    positions
}
