//! The search as it is defined: measure every pair and keep the nearest.

use ndarray::Array2;

/// For each query in turn, the squared distance and the row of its `k` nearest other candidates.
pub fn nearest(
    x: &Array2<f64>,
    queries: &[usize],
    candidates: &[usize],
    k: usize,
) -> Vec<(f64, usize)> {
    let rows: Vec<Vec<f64>> = x.outer_iter().map(|row| row.to_vec()).collect();
    let order = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    let mut found = Vec::new();
    for &query in queries {
        let mut all = Vec::with_capacity(candidates.len());
        for &other in candidates.iter().filter(|&&other| other != query) {
            let mut sum = 0.0;
            for (a, b) in rows[query].iter().zip(&rows[other]) {
                sum += (a - b) * (a - b);
            }
            all.push((sum, other));
        }
        all.select_nth_unstable_by(k - 1, order);
        all[..k].sort_by(order);
        found.extend(&all[..k]);
    }
    found
}
