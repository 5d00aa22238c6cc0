//! A family's total rate of growth and its next event, kept in logarithmic time.
//!
//! Sums are rebuilt from their parts and never adjusted, as rates differ by thirty orders of magnitude.

#[derive(Clone, Copy)]
pub struct Entry<const N: usize> {
    /// Growth of each resource for one unit of level.
    pub rate: [f64; N],
    /// The level at which `child` next needs attention.
    pub due: f64,
    pub child: usize,
}

impl<const N: usize> Entry<N> {
    pub const NONE: Self = Self { rate: [0.0; N], due: f64::INFINITY, child: usize::MAX };

    fn merge(a: &Self, b: &Self) -> Self {
        let first = if (b.due, b.child) < (a.due, a.child) { b } else { a };
        Self { rate: std::array::from_fn(|resource| a.rate[resource] + b.rate[resource]), ..*first }
    }
}

/// A binary heap layout: entry `i` merges `2i` and `2i + 1`, and the children fill the second half.
pub struct Tournament<const N: usize>(Vec<Entry<N>>);

impl<const N: usize> Tournament<N> {
    pub fn new(children: usize) -> Self {
        Self(vec![Entry::NONE; 2 * children])
    }

    pub fn top(&self) -> &Entry<N> {
        self.0.get(1).unwrap_or(&Entry::NONE)
    }

    pub fn set(&mut self, position: usize, entry: Entry<N>) {
        let mut index = self.0.len() / 2 + position;
        self.0[index] = entry;
        while index > 1 {
            index /= 2;
            self.0[index] = Entry::merge(&self.0[2 * index], &self.0[2 * index + 1]);
        }
    }
}
