//! Splits rows whose weights are counts. A row with a count of n stands for n *cases*.
//!
//! Holding out such a row whole would hide all its cases from the model. So the cases of each class
//! are assigned to the parts at random, as a stratified split assigns rows.

use crate::base::seed::Stream;

/// Up to here, sums of counts are exact.
pub(crate) const MOST_CASES: f64 = 1e15;

/// Whether the counts are whole numbers with an exact sum, so that their cases can be split.
pub(crate) fn can_deal(counts: &[f64]) -> bool {
    counts.iter().all(|count| count.fract() == 0.0) && counts.iter().sum::<f64>() <= MOST_CASES
}

/// Up to this many cases are drawn one by one.
const FEW: f64 = 200.0;

/// For each of `parts` parts, how many cases of each row it tests. A part tests `share` of every
/// class, and no case is tested twice. The rows have these `counts` and class `codes`. A class
/// keeps a case to train on.
pub(super) fn deal(
    (counts, codes): (&[f64], &[u32]),
    (parts, share): (usize, f64),
    seed: u64,
) -> Vec<Vec<f64>> {
    let mut stream = Stream::new(seed, &[]);
    let mut sizes = vec![0.0; codes.iter().max().map_or(0, |&code| code as usize + 1)];
    (codes.iter().zip(counts)).for_each(|(&code, count)| sizes[code as usize] += count);
    let tested_by = |parts: usize, size: f64| match size {
        ..2.0 => 0.0,
        _ => (size * (share * parts as f64).min(1.0)).round(),
    };
    let mut undealt = counts.to_vec();
    let part = |done: usize| {
        let urn = |&size: &f64| Urn {
            cases: size - tested_by(done, size),
            wanted: (tested_by(done + 1, size) - tested_by(done, size)).min(size - 1.0),
        };
        let mut urns = Vec::from_iter(sizes.iter().map(urn));
        let draw = |(undealt, &code): (&mut f64, &u32)| {
            let drawn = urns[code as usize].draw(*undealt, &mut stream);
            *undealt -= drawn;
            drawn
        };
        undealt.iter_mut().zip(codes).map(draw).collect()
    };
    (0..parts).map(part).collect()
}

/// Sampling without replacement from one class: the cases left, and how many of them to draw.
struct Urn {
    cases: f64,
    wanted: f64,
}

impl Urn {
    /// How many of the next `cases` are drawn, which is hypergeometric. Many cases get the normal
    /// approximation, which is safe because no sampling fraction here is much below a fifth.
    fn draw(&mut self, cases: f64, stream: &mut Stream) -> f64 {
        let others = self.cases - cases;
        let drawn = if cases <= FEW {
            (0..cases as usize).fold(0.0, |drawn, passed| {
                let chance = (self.wanted - drawn) / (self.cases - passed as f64);
                drawn + f64::from(stream.unit() < chance)
            })
        } else {
            let radius = (-2.0 * libm::log(1.0 - stream.unit())).sqrt();
            let normal = radius * libm::cos(std::f64::consts::TAU * stream.unit());
            let chance = self.wanted / self.cases;
            let variance = cases * chance * (1.0 - chance) * others / (self.cases - 1.0);
            let drawn = (cases * chance + normal * variance.sqrt()).round();
            drawn
                .max((self.wanted - others).max(0.0))
                .min(cases.min(self.wanted))
        };
        (self.cases, self.wanted) = (others, self.wanted - drawn);
        drawn
    }
}
