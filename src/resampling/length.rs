//! The length of a row, for keeping new rows as long as their parents.

/// The pairs of cells of two rows, without missing values and the ascending `categorical` columns.
pub(super) fn shared_numbers(
    pairs: impl Iterator<Item = (f64, f64)> + Clone,
    categorical: &[usize],
) -> impl Iterator<Item = (f64, f64)> + Clone {
    pairs.enumerate().filter_map(|(column, (a, b))| {
        let counts = !a.is_nan() && !b.is_nan() && categorical.binary_search(&column).is_err();
        counts.then_some((a, b))
    })
}

/// The Euclidean length, also where the squares leave the range of `f64`.
pub(super) fn of(cells: impl Iterator<Item = f64> + Clone) -> f64 {
    let squared: f64 = cells.clone().map(|cell| cell * cell).sum();
    if (1e-280..f64::INFINITY).contains(&squared) {
        return squared.sqrt();
    }
    let unit = cells
        .clone()
        .map(f64::abs)
        .fold(f64::MIN_POSITIVE, f64::max);
    unit * cells
        .map(|cell| (cell / unit) * (cell / unit))
        .sum::<f64>()
        .sqrt()
}

/// The factor that gives `cells` the length `wanted`. A row of zeros has no direction, so its
/// factor is 1.
pub(super) fn stretch(cells: impl Iterator<Item = f64> + Clone, wanted: f64) -> f64 {
    let found = of(cells);
    if found > 0.0 { wanted / found } else { 1.0 }
}
