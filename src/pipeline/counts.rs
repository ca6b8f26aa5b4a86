//! Splitting rows that each stand for many equal ones.
//!
//! Holding out such a row whole would hide all its cases from the model. So its first case goes
//! where the split puts the row, which keeps every class on both sides, and the others at random.

use super::splits::{Part, Side};
use crate::base::seed::Stream;

/// Up to this many cases are drawn one by one.
const FEW: f64 = 200.0;

/// Deals the further cases of `rows` to the test sides of `parts`, `share` to each. `counts` has
/// those of every input row.
pub(super) fn deal(parts: &mut [Part], share: f64, (rows, counts): (&[usize], &[f64]), seed: u64) {
    let mut stream = Stream::new(seed, &[]);
    let mut undealt: Vec<f64> = rows.iter().map(|&row| counts[row] - 1.0).collect();
    for (done, part) in parts.iter_mut().enumerate() {
        let chance = (share / (1.0 - share * done as f64) * (1.0 + 1e-12)).min(1.0);
        let mut sides = [(); 2].map(|()| (Vec::new(), Vec::new()));
        for (&row, undealt) in rows.iter().zip(&mut undealt) {
            let drawn = binomial(*undealt, chance, &mut stream);
            *undealt -= drawn;
            let tested = drawn + f64::from(part.test.rows.binary_search(&row).is_ok());
            for (side, count) in sides.iter_mut().zip([counts[row] - tested, tested]) {
                side.extend((count > 0.0).then_some((row, count)));
            }
        }
        [part.train, part.test] = sides.map(|(rows, counts)| Side {
            rows,
            counts: Some(counts),
        });
    }
}

/// Many cases get the normal approximation: no chance here is below a fifth.
fn binomial(cases: f64, chance: f64, stream: &mut Stream) -> f64 {
    if cases <= FEW {
        return (0..cases as usize)
            .filter(|_| stream.unit() < chance)
            .count() as f64;
    }
    let radius = (-2.0 * libm::log(1.0 - stream.unit())).sqrt();
    let normal = radius * libm::cos(std::f64::consts::TAU * stream.unit());
    let mean = cases * chance;
    (mean + normal * (mean * (1.0 - chance)).sqrt())
        .round()
        .clamp(0.0, cases)
}
