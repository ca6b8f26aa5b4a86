//! How many new rows each base row gets, and in what order they come.

use crate::base::order;
use crate::base::seed::Stream;
use crate::resampling::labels::subset;

/// Splits `total` in proportion to `weights`, which are not all 0, by largest remainder. Ties
/// between remainders are broken at random.
pub(in crate::resampling) fn apportion(
    total: usize,
    weights: &[usize],
    stream: &mut Stream,
) -> Vec<usize> {
    let sum: u128 = weights.iter().map(|&weight| weight as u128).sum();
    let split = |&weight: &usize| {
        let share = weight as u128 * total as u128;
        ((share / sum) as usize, share % sum)
    };
    let (mut quotas, remainders): (Vec<usize>, Vec<u128>) = weights.iter().map(split).unzip();
    let mut left = total - quotas.iter().sum::<usize>();
    if left == 0 {
        return quotas;
    }
    let threshold = *remainders
        .clone()
        .select_nth_unstable(weights.len() - left)
        .1;
    let mut tied = Vec::new();
    for (at, &remainder) in remainders.iter().enumerate() {
        if remainder > threshold {
            quotas[at] += 1;
            left -= 1;
        } else if remainder == threshold {
            tied.push(at);
        }
    }
    for at in subset(tied.len(), left, stream) {
        quotas[tied[at]] += 1;
    }
    quotas
}

/// The order of the new rows. The base rows take turns until their quotas run out, so any long run
/// of new rows covers the class.
#[derive(Debug, Clone)]
pub(super) struct Schedule {
    /// The bases by falling quota. Each round goes through a prefix of them.
    order: Vec<usize>,
    /// For each run of equally long rounds, its first turn and the length of a round.
    runs: Vec<(usize, usize)>,
    len: usize,
}

impl Schedule {
    /// Every quota is above 0.
    pub(super) fn new(quotas: &[usize]) -> Self {
        let mut falling: Vec<_> = quotas
            .iter()
            .map(|&quota| !(quota as u64))
            .zip(0..)
            .collect();
        order::sort_keys(&mut falling);
        let order: Vec<usize> = falling.iter().map(|&(_, base)| base).collect();
        let (mut runs, mut len, mut rounds) = (Vec::new(), 0, 0);
        for (last, &base) in order.iter().enumerate().rev() {
            if quotas[base] > rounds {
                runs.push((len, last + 1));
                len += (quotas[base] - rounds) * (last + 1);
                rounds = quotas[base];
            }
        }
        Self { order, runs, len }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The base whose turn it is.
    #[inline]
    pub(super) fn base(&self, turn: usize) -> usize {
        let (first, round) = self.runs[self.runs.partition_point(|run| run.0 <= turn) - 1];
        self.order[(turn - first) % round]
    }
}
