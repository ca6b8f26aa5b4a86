use counterweight::Error;
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, Rate, SubgroupRates};
use rand::RngExt;

use crate::common;

#[test]
fn each_group_has_the_counts_of_its_own_rows() -> Result<(), Error> {
    let mut rng = common::rng(1);
    let row = |_| {
        (
            rng.random_bool(0.2),
            rng.random_bool(0.4),
            rng.random_range(0..4_u8),
            rng.random_range(0.5..9.0),
        )
    };
    let rows: Vec<(bool, bool, u8, f64)> = (0..400).map(row).collect();
    let columns = |group: Option<u8>| -> (Vec<_>, Vec<_>, Vec<_>, Vec<_>) {
        (rows.iter().copied())
            .filter(|row| group.is_none_or(|group| row.2 == group))
            .collect()
    };
    let (y, flagged, groups, weights) = columns(None);
    let rates = SubgroupRates::new(Weighted::sampled(&y, &weights), &flagged, &true, &groups)?;
    assert_eq!(rates.per_group().len(), 4);
    for (&group, counts) in rates.per_group() {
        let (y, flagged, _, weights) = columns(Some(group));
        let own = BinaryCounts::from_decisions(Weighted::sampled(&y, &weights), &flagged, &true)?;
        assert_eq!((counts, rates.group(&group)?), (own, own));
        assert_eq!(
            counts.interval(Rate::Recall, 0.9)?,
            own.interval(Rate::Recall, 0.9)?
        );
    }
    assert!(rates.group(&9).is_err());
    assert!(SubgroupRates::new(&y, &flagged, &true, &groups[1..]).is_err());
    Ok(())
}

#[test]
fn the_table_marks_what_is_undefined() -> Result<(), Error> {
    let rates = SubgroupRates::new(&[1, 0, 0], &[true, false, false], &1, &["a", "a", "b\nc"])?;
    let table = format!("{rates:.2}");
    let lines = Vec::from_iter(table.lines());
    assert_eq!(lines.len(), 5, "{table}");
    assert!(lines[1].contains("1.00 (0.05 to 1.00)"), "{table}");
    assert_eq!(lines[2].matches(" - ").count(), 2, "{table}");
    Ok(())
}
