//! The picture's figures and geometry, read back from its SVG.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::{Error, plot};
use rand::RngExt;

use crate::common;

const ACTUAL: [bool; 4] = [false, true, false, true];
const P: [f64; 4] = [0.1, 0.4, 0.6, 0.8];

fn costs(alarm: f64, miss: f64) -> BinaryCosts {
    BinaryCosts::new(FalsePositive(alarm), FalseNegative(miss)).unwrap()
}

/// The pixels of each line in this colour, in the order drawn. Each legend has a line too.
fn polylines(svg: &str, color: &str) -> Vec<Vec<(f64, f64)>> {
    let point = |text: &str| {
        let (x, y) = text.split_once(',').unwrap();
        (x.parse().unwrap(), y.parse().unwrap())
    };
    let lines = svg.lines().filter(|line| line.contains(color));
    let lists = lines.filter_map(|line| line.split_once("points=\"")?.1.split_once('"'));
    let points = |(list, _): (&str, _)| list.split_whitespace().map(point).collect();
    lists.map(points).collect()
}

#[test]
fn draws_a_worked_example() {
    let svg = plot::curves(&ACTUAL, [("a<b\0", &P)], &true, costs(1.0, 4.0)).unwrap();
    // At the threshold of 0.2 there is one false alarm in four rows.
    for figure in ["AUC 0.750", "AP 0.833", "ECE 0.375", "0.25"] {
        assert!(svg.contains(&format!("a&lt;b  ({figure})")), "{figure}");
    }

    // The diagonal of chance gives the ROC panel's frame, and all panels have the same size.
    let [(left, bottom), (right, top)] = polylines(&svg, "#8C8C8C")[0][..] else {
        panic!("no diagonal");
    };
    let drawn = polylines(&svg, "#0072B2");
    let roc = [(0., 0.), (0., 0.5), (0.5, 0.5), (0.5, 1.), (1., 1.)];
    let precision = [(0., 1.), (0.5, 1.), (0.5, 0.667), (1., 0.667)];
    let reliability = [(0.1, 0.), (0.4, 1.), (0.6, 0.), (0.8, 1.)];
    // The cost axis ends at 1, and the steps above it are left out.
    let cost = [(0.8, 1.), (0.8, 1.), (0.6, 1.), (0.6, 1.)];
    let low_cost = [(0.4, 1.), (0.4, 0.25), (0.1, 0.25), (0.1, 0.5), (0., 0.5)];
    let expected: [(usize, usize, &[_]); 5] = [
        (0, 0, &roc),
        (2, 1, &precision),
        (4, 2, &reliability),
        (6, 3, &cost),
        (7, 3, &low_cost),
    ];
    for (line, panel, points) in expected {
        let (across, down) = (480.0 * (panel % 2) as f64, 400.0 * (panel / 2) as f64);
        assert_eq!(drawn[line].len(), points.len(), "{:?}", drawn[line]);
        for ((x, y), expected) in drawn[line].iter().zip(points) {
            let x = (x - across - left) / (right - left);
            let y = (y - down - bottom) / (top - bottom);
            let is_near = (x - expected.0).abs() < 0.01 && (y - expected.1).abs() < 0.01;
            assert!(is_near, "line {line}: {x}, {y} is not {expected:?}");
        }
    }
}

#[test]
fn any_name_gives_well_formed_xml() {
    let name: String = (char::MIN..=char::MAX).collect();
    let svg = plot::curves(&ACTUAL, [(&*name, &P)], &true, costs(1.0, 4.0)).unwrap();
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let texts = picture.descendants().filter(|node| node.is_text());
    let names = texts.filter(|node| node.text().unwrap().contains("9:;<=>?@A"));
    assert_eq!(names.count(), 4);
}

#[test]
fn stays_small_on_many_rows() {
    let mut rng = common::rng(1);
    let p: Vec<f64> = (0..30_000).map(|_| rng.random()).collect();
    let actual: Vec<bool> = p.iter().map(|&p| rng.random_bool(p)).collect();
    let svg = plot::curves(&actual, [("model", &p)], &true, costs(1.0, 4.0)).unwrap();
    assert!(svg.len() < 60_000, "{}", svg.len());
}

#[test]
fn draws_extreme_costs_and_probabilities() {
    for (alarm, miss) in [(0.0, 1.0), (1.0, 0.0), (1e300, 1e300), (5e-324, 5e-324)] {
        let models = [("none", &[0.0; 4]), ("perfect", &[0.0, 1.0, 0.0, 1.0])];
        let svg = plot::curves(&ACTUAL, models, &true, costs(alarm, miss)).unwrap();
        assert!(svg.contains("perfect (0)") && svg.trim_end().ends_with("</svg>"));
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
    }
}

#[test]
fn refuses_what_it_cannot_draw() {
    let draw = |actual: &[bool], p: &[f64], models: usize| {
        let models = std::iter::repeat_n(("model", p), models);
        plot::curves(actual, models, &true, costs(1.0, 4.0))
    };
    assert!(draw(&ACTUAL, &P, 6).is_ok());
    let error = |actual, p, models| draw(actual, p, models).unwrap_err();
    assert!(matches!(error(&ACTUAL, &P, 0), Error::Empty { .. }));
    let many = error(&ACTUAL, &P, usize::MAX);
    assert!(matches!(many, Error::InvalidParameter { .. }));
    let short = error(&ACTUAL, &P[..3], 1);
    assert!(matches!(short, Error::LengthMismatch { .. }));
    let scores = error(&ACTUAL, &[0.0, 2.0, 0.0, 1.0], 1);
    assert!(matches!(scores, Error::NotProbability { .. }));
    assert!(draw(&[false; 4], &P, 1).is_err());
}
