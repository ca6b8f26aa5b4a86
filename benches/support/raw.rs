//! The raw data sets, which lie beside the folder that `COUNTERWEIGHT_DATA` names.

use std::collections::HashMap;

use ndarray::Array2;

pub const CATEGORIES: [usize; 3] = [13, 14, 15];

fn read(name: &str) -> String {
    let folder = std::env::var_os("COUNTERWEIGHT_DATA").expect("set COUNTERWEIGHT_DATA");
    std::fs::read_to_string(std::path::Path::new(&folder).join("../raw").join(name)).unwrap()
}

/// The 16 columns of flights, with NaN for a gap and a code for each category.
pub fn flights() -> Array2<f64> {
    let text = read("flights.csv");
    let mut codes = HashMap::new();
    let mut cell = |(column, text)| {
        if !CATEGORIES.contains(&column) {
            return str::parse(text).unwrap_or(f64::NAN);
        }
        let next = codes.len() as f64;
        *codes.entry(text).or_insert(next)
    };
    let cells = text
        .lines()
        .skip(1)
        .flat_map(|line| line.split(',').take(16).enumerate());
    let cells: Vec<f64> = cells.map(&mut cell).collect();
    Array2::from_shape_vec((cells.len() / 16, 16), cells).unwrap()
}

/// The number of columns of packages, and its row starts, columns and values.
pub fn packages() -> (usize, Vec<usize>, Vec<usize>, Vec<f64>) {
    let text = read("packages.txt");
    let (ncols, lines) = text.split_once('\n').unwrap();
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for line in lines.lines() {
        for cell in line.rsplit('\t').next().unwrap().split_whitespace() {
            let (column, value) = cell.split_once(':').unwrap();
            columns.push(column.parse().unwrap());
            values.push(value.parse().unwrap());
        }
        starts.push(columns.len());
    }
    (ncols.parse().unwrap(), starts, columns, values)
}
