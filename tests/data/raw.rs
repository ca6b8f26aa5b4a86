//! The wine of the examples, and the flights and packages that lie beside the real data sets.

use std::collections::HashMap;
use std::path::Path;

use ndarray::Array2;

/// Eleven measurements of each wine, and whether it is good. 240 rows repeat another.
pub fn wine() -> (Array2<f64>, Vec<bool>) {
    let lines = include_str!("../../examples/wine/red.csv").lines().skip(1);
    let cells = lines.flat_map(|line| line.split(',').map(|cell| cell.parse().unwrap()));
    let all = Array2::<f64>::from_shape_vec((1599, 12), cells.collect()).unwrap();
    let is_good = all.column(11).into_iter().map(|&quality| quality >= 7.0);
    (
        all.slice(ndarray::s![.., ..11]).to_owned(),
        is_good.collect(),
    )
}

/// The columns of [`flights`] that hold codes: the carrier, origin and destination.
pub const FLIGHT_CATEGORIES: [usize; 3] = [13, 14, 15];

/// The 16 columns of flights, with NaN for a missing value, and whether each was cancelled. The
/// first column is the day of the year.
pub fn flights() -> (Array2<f64>, Vec<bool>) {
    let text = read("flights.csv");
    let (mut codes, mut cells, mut y) = (HashMap::new(), Vec::new(), Vec::new());
    for line in text.lines().skip(1) {
        let (features, label) = line.rsplit_once(',').unwrap();
        for (column, cell) in features.split(',').enumerate() {
            let next = codes.len() as f64;
            cells.push(match FLIGHT_CATEGORIES.contains(&column) {
                true => *codes.entry(cell).or_insert(next),
                false => cell.parse().unwrap_or(f64::NAN),
            });
        }
        y.push(label == "cancelled");
    }
    (Array2::from_shape_vec((y.len(), 16), cells).unwrap(), y)
}

/// Debian's packages. The first four fields are the words of their summaries, as sparse rows.
pub struct Packages {
    pub ncols: usize,
    pub starts: Vec<usize>,
    pub columns: Vec<usize>,
    pub values: Vec<f64>,
    pub sections: Vec<String>,
    /// Whether each package has each of 60 tags.
    pub tags: Array2<bool>,
}

pub fn packages() -> Packages {
    let text = read("packages.txt");
    let (ncols, lines) = text.split_once('\n').unwrap();
    let mut all = Packages {
        ncols: ncols.parse().unwrap(),
        starts: vec![0],
        columns: Vec::new(),
        values: Vec::new(),
        sections: Vec::new(),
        tags: Array2::default((lines.lines().count(), 60)),
    };
    for (row, line) in lines.lines().enumerate() {
        let fields: Vec<&str> = line.split('\t').collect();
        all.sections.push(fields[0].to_owned());
        for tag in fields[1].split_whitespace() {
            all.tags[[row, tag.parse().unwrap()]] = true;
        }
        for cell in fields[2].split_whitespace() {
            let (column, value) = cell.split_once(':').unwrap();
            all.columns.push(column.parse().unwrap());
            all.values.push(value.parse().unwrap());
        }
        all.starts.push(all.columns.len());
    }
    all
}

fn read(file: &str) -> String {
    let folder = std::env::var_os("COUNTERWEIGHT_DATA").expect("set COUNTERWEIGHT_DATA");
    std::fs::read_to_string(Path::new(&folder).join("../raw").join(file)).unwrap()
}
