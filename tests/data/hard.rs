//! Seeded data that defeats one shortcut or another. The benchmarks time the same kinds.

use ndarray::{Array2, Axis};

use super::gaussian;

/// Every kind with its name, starting with plain Gaussian data.
pub fn kinds(rows: usize, columns: usize) -> Vec<(&'static str, Array2<f64>)> {
    let x = gaussian(rows, columns, 1);
    let cells = |cell: &dyn Fn(usize, usize) -> f64| {
        Array2::from_shape_fn((rows, columns), |(row, column)| cell(row, column))
    };
    let noise = gaussian(rows, columns, 2);
    let clusters =
        |count: usize, apart: f64| cells(&|i, j| x[[i, j]] + apart * noise[[i % count, j]]);
    let outlier = |far: f64| cells(&|i, j| x[[i, j]] + if i == rows / 3 { far } else { 0.0 });
    let flat = |dimension: usize| {
        cells(&|i, j| {
            (0..dimension)
                .map(|d| x[[i, d % columns]] * noise[[d, j]])
                .sum()
        })
    };
    let mut order: Vec<usize> = (0..rows).collect();
    order.sort_by(|&a, &b| x[[a, 0]].total_cmp(&x[[b, 0]]));
    let exponent = |column: usize| 150 - (300 * column / (columns - 1).max(1)) as i32;
    vec![
        ("Gaussian", x.clone()),
        ("all rows identical", cells(&|_, j| x[[0, j]])),
        (
            "half the rows identical",
            cells(&|i, j| x[[i * (i % 2), j]]),
        ),
        (
            "every row 8 times",
            cells(&|i, j| x[[i % rows.div_ceil(8), j]]),
        ),
        ("0/1 columns", x.mapv(|v| f64::from(v > 0.0))),
        ("0/1 columns, 5% ones", x.mapv(|v| f64::from(v > 1.645))),
        ("one outlier at 100", outlier(100.0)),
        ("one outlier at 1e12", outlier(1e12)),
        ("offset by 1e9", &x + 1e9),
        (
            "scaled by 1e-150",
            x.mapv(|v| (v * 1024.0).round() / 1024.0 * 1e-150),
        ),
        ("scaled by 1e150", &x * 1e150),
        (
            "columns from 1e-150 to 1e150",
            cells(&|i, j| x[[i, j]] * 10_f64.powi(exponent(j))),
        ),
        ("2 clusters 1e3 apart", clusters(2, 1e3)),
        ("10 clusters 1e3 apart", clusters(10, 1e3)),
        ("10 clusters 1e6 apart", clusters(10, 1e6)),
        (
            "clusters of 100, 1e6 apart",
            clusters(rows.div_ceil(100), 1e6),
        ),
        ("rows on a line", flat(1)),
        ("rows on a plane", flat(2)),
        ("rows in 5 dimensions", flat(5)),
        ("sorted by a column", x.select(Axis(0), &order)),
        ("heavy tails", &x / &noise),
        (
            "log-normal row lengths",
            cells(&|i, j| x[[i, j]] * (3.0 * noise[[i, 0]]).exp()),
        ),
    ]
}

/// All columns but the last of a CSV file with a header.
pub fn features(path: &std::path::Path) -> Array2<f64> {
    let text = std::fs::read_to_string(path).unwrap();
    let rows = text
        .lines()
        .skip(1)
        .map(|line| line.rsplit_once(',').unwrap().0);
    let cells = rows
        .clone()
        .flat_map(|row| row.split(','))
        .map(|cell| cell.parse().unwrap());
    let (cells, rows): (Vec<f64>, _) = (cells.collect(), rows.count());
    Array2::from_shape_vec((rows, cells.len() / rows), cells).unwrap()
}

/// The CSV files in a folder, by name. There must be one.
pub fn data_files(folder: &std::ffi::OsStr) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths
        .filter(|path| path.extension() == Some("csv".as_ref()))
        .collect();
    assert!(!paths.is_empty());
    paths.sort();
    paths
}
