//! A leaf's limits on application masters and applications, by YARN's formulas.

use super::{NodeId, Partition, ROOT, Tree};
use crate::api::{AmLimit, ApplicationLimits, DEFAULT_MAX_APPLICATIONS, Limits};
use crate::units::{Percent, Resources, mul_div};

const MILLION: u128 = Percent::SCALE as u128;

/// `userLimitFactor` in millionths, or `None` for no limit.
fn user_factor(limits: Limits) -> Option<u128> {
    Some(limits.user_limit_factor.unwrap_or(1.0))
        .filter(|&factor| factor >= 0.0)
        .map(|factor| (factor * 1e6).round() as u128)
}

fn min_user_share(limits: Limits) -> u128 {
    limits.min_user_share.unwrap_or(Percent::ALL).millionths().into()
}

impl Tree {
    fn limits(&self, node: NodeId) -> Limits {
        self.nodes[node].settings().limits.unwrap_or_default()
    }

    pub fn application_limits(&self, node: NodeId) -> ApplicationLimits {
        let limits = self.limits(node);
        let max_applications = limits.max_applications.unwrap_or_else(|| {
            let base = self.limits(ROOT).max_applications.unwrap_or(DEFAULT_MAX_APPLICATIONS);
            let counted =
                self.partitions.iter().filter(|partition| partition.has_capacity() || !self.has_capacity());
            let largest = counted.map(|partition| partition.fractions[node].0).max().unwrap_or(0);
            // The fraction was rounded, and a third of 3000 must not come out as 999.
            mul_div(base.into(), (largest + 1).into(), Partition::WHOLE.into()).0 as u32
        });
        let per_user = user_factor(limits).map_or(max_applications.into(), |factor| {
            mul_div(max_applications.into(), min_user_share(limits) * factor, MILLION * MILLION).0
        });
        ApplicationLimits {
            max_applications,
            max_applications_per_user: per_user.min(max_applications.into()) as u32,
        }
    }

    /// Both ends of the AM limit, and the limit for one user.
    pub fn am_limit(&self, node: NodeId, partition: &Partition) -> AmLimit {
        let share = partition.max_am_share[node];
        let idle_base = if partition.is_default() { &partition.max } else { &partition.guaranteed };
        let min = partition.collect(|resource| share.of_rounded_up(partition.guaranteed.get(node, resource)));
        let max = partition.collect(|resource| share.of_rounded_up(idle_base.get(node, resource)));

        let users = partition.active_users.get(&node).copied();
        let present = users.map(|_| self.present_am_limit(node, partition));
        let limits = self.limits(node);
        // One user's part of the guarantee, as a fraction.
        let (part, of) = match (user_factor(limits), u128::from(users.unwrap_or(1))) {
            (None, _) => (1, 1),
            (Some(factor), users) if min_user_share(limits) * users > MILLION => {
                (factor * min_user_share(limits), MILLION * MILLION)
            }
            (Some(factor), users) => (factor, MILLION * users),
        };
        let per_user = partition.collect(|resource| {
            let base = u128::from(partition.guaranteed.get(node, resource)) * u128::from(share.millionths());
            let (amount, remainder) = mul_div(base, part, of * MILLION);
            let queue_limit = present.as_ref().unwrap_or(&max).get(&partition.resources[resource]);
            (amount + u128::from(remainder > 0)).min(queue_limit.into()) as u64
        });
        AmLimit { min, max, per_user }
    }

    /// The AM limit under the present load.
    pub fn present_am_limit(&self, node: NodeId, partition: &Partition) -> Resources {
        // The smallest, over the queue and its ancestors, of that one's max less what others use inside it.
        let reach = |resource: usize| {
            let others = |above: NodeId| {
                partition.used.get(above, resource).saturating_sub(partition.used.get(node, resource))
            };
            self.lineage(node)
                .map(|above| partition.max.get(above, resource).saturating_sub(others(above)))
                .min()
                .unwrap_or(0)
        };
        let guarantee = |resource: usize| partition.guaranteed.get(node, resource);
        let fits = partition.is_default()
            && (0..partition.resources.len()).all(|resource| guarantee(resource) <= reach(resource));
        partition.collect(|resource| {
            partition.max_am_share[node].of_rounded_up(if fits {
                reach(resource)
            } else {
                guarantee(resource)
            })
        })
    }
}
