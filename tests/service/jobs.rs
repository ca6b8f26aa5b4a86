//! Five whole jobs on real data, each from the file to its outcome on new rows.

use counterweight::Result;
use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::data::{Table, Weighted};
use counterweight::metrics::*;
use counterweight::neighbors::SparseRows;
use counterweight::pipeline::*;
use counterweight::validation::{StratifiedSplit, TimeSplit};

use super::pick;
use crate::common;

fn read(file: &str) -> Result<Table> {
    let folder = std::env::var("COUNTERWEIGHT_DATA").expect("set COUNTERWEIGHT_DATA");
    let text = std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
    let mut records = text.lines().map(|line| line.split(','));
    let is_category = |name: &str| name.starts_with("cat") || name == "label";
    Table::from_records(records.next().unwrap(), records, is_category)
}

/// Three quarters of the rows to train on, and the others to test on.
fn read_and_split(file: &str) -> Result<(Table, Table)> {
    let table = read(file)?;
    StratifiedSplit::new()
        .split(&table.category("label")?, 42)?
        .take(&table)
}

/// The flights until August with their days, and the later flights.
fn flights() -> Result<(Table, Vec<i64>, Table)> {
    let table = read("../raw/flights.csv")?;
    let days = table.column("day_of_year")?.mapv(|day| day as i64);
    let split = &TimeSplit::new().folds(1).test_share(0.33).split(&days)?[0];
    let (past, later) = split.take(&table)?;
    Ok((past, split.take(&days)?.0.to_vec(), later))
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn flights_are_decided_by_cost_and_served_from_the_saved_file() -> Result<()> {
    let (past, days, later) = flights()?;
    let (x, y) = (past.without(&["label"])?, past.category("label")?);
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(19.0))?;
    let pipeline = Pipeline::new(Boosted::new().trees(40));
    let fitted = pipeline.fit_binary(
        &x,
        &y,
        &"cancelled",
        costs,
        FitOptions::new(42).times(&days),
    )?;
    let flagged = fitted.decide(&later)?;
    let fixed = costs.realized_cost(&later.category("label")?, &flagged, &"cancelled")?;
    assert!(fixed.savings() > Some(0.15), "{fixed}");

    let saved = serde_json::to_string(&fitted).unwrap();
    let fitted: Fitted<&str, BoostedModel> = serde_json::from_str(&saved).unwrap();
    assert_eq!(fitted.decide(&later)?, flagged);
    let (batches, mut waiting) = (later.partition_by("day_of_year")?, Vec::new());
    let (mut live, mut total) = (fitted.adaptive()?, 0.0);
    for today in &batches {
        let (labels, scores) = (today.category("label")?, fitted.scores(today)?);
        let flagged = live.decide(&scores)?;
        total += costs
            .realized_cost(&labels, &flagged, &"cancelled")?
            .total();
        waiting.push((labels, scores, flagged));
        if waiting.len() > 7 {
            let (labels, scores, flagged) = waiting.remove(0);
            live.update(&labels, &scores, &flagged)?;
        }
    }
    assert!(total < 1.05 * fixed.total(), "{total} against {fixed}");
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_small_audit_tells_the_recall_of_a_review_queue() -> Result<()> {
    let (past, days, later) = flights()?;
    let (x, y) = (past.without(&["label"])?, past.category("label")?);
    let (rule, options) = (Guarantee::recall(0.5), FitOptions::new(42).times(&days));
    let fitted =
        Pipeline::new(Boosted::new().trees(40)).fit_binary(&x, &y, &"cancelled", rule, options)?;
    let (batches, mut live) = (
        later.partition_by("day_of_year")?,
        fitted.adaptive()?.budget(200),
    );
    let (mut audited, mut actual) = (Running::new(), Running::new());
    for (today, seed) in batches.iter().zip(0..) {
        let (truth, scores) = (today.category("label")?, fitted.scores(today)?);
        let flagged = live.decide(&scores)?;
        let audit = Audit::draw(&scores, &flagged, 30, seed)?;
        assert!(audit.rows().len() <= 231);
        let labels = pick(&truth, audit.rows());
        let weighted = Weighted::sampled(&labels, audit.weights());
        live.update(weighted, audit.scores(), audit.flagged())?;
        audited.add(audit.counts(&labels, &"cancelled"))?;
        actual.add(BinaryCounts::from_decisions(&truth, &flagged, &"cancelled"))?;
    }
    let (estimate, actual) = (
        audited.get().unwrap().interval(Rate::Recall, 0.95)?,
        actual.get().unwrap(),
    );
    assert!(
        estimate.contains(actual.recall().unwrap()),
        "{estimate} for {actual}"
    );
    assert!(
        estimate.upper() - estimate.lower() < 0.25 && actual.lift() > Some(2.5),
        "{estimate} for {actual}"
    );
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn a_rare_section_of_sparse_texts_becomes_a_saved_decision() -> Result<()> {
    let all = common::raw::packages();
    let pairs = |ends: &[usize]| (ends[0]..ends[1]).map(|at| (all.columns[at], all.values[at]));
    let x = SparseRows::from_rows(all.ncols, all.starts.windows(2).map(pairs))?;
    let y = Vec::from_iter(all.sections.iter().map(|section| section == "mail"));
    let split = StratifiedSplit::new().split(&y, 42)?;
    let ((x, x_test), (y, y_test)) = (split.take(&x)?, split.take(&y)?);
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(10.0))?;
    let fitted = Pipeline::new(Logistic::new()).fit_binary(&x, &y, &true, costs, 42)?;

    let saved = serde_json::to_string(&fitted).unwrap();
    let loaded: Fitted<bool, LogisticModel> = serde_json::from_str(&saved).unwrap();
    let flagged = loaded.decide(&x_test)?;
    assert_eq!(flagged, fitted.decide(&x_test)?);
    assert!(costs.realized_cost(&y_test, &flagged, &true)?.savings() > Some(0.7));
    assert!(Ranking::new(&y_test, &loaded.scores(&x_test)?, &true)?.average_precision() > 0.7);
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn page_blocks_keep_a_floor_for_each_rare_class() -> Result<()> {
    let (train, test) = read_and_split("page-blocks.csv")?;
    let classes = ["1", "2", "3", "4", "5"];
    let cost = |a: &&str, b: &&str| f64::from(a != b) * if *b == "1" { 5.0 } else { 1.0 };
    let costs = CostMatrix::from_fn(classes, classes, cost)?;
    let floors = [("2", 0.8), ("3", 0.5), ("4", 0.6), ("5", 0.6)];
    let add = |rule: RecallFloors<_>, &(class, floor)| rule.floor(class, floor);
    let rule = floors.iter().fold(RecallFloors::new(&costs), add);
    let (x, y) = (train.without(&["label"])?, train.category("label")?);
    let fitted = Pipeline::new(Boosted::new()).fit(&x, &y, rule, 42)?;

    let matrix = ConfusionMatrix::new(&test.category("label")?, &fitted.decide(&test)?)?;
    for (class, floor) in floors {
        assert!(
            matrix.class(&class)?.recall() >= Some(floor),
            "{}",
            matrix.report()
        );
    }
    assert!(costs.cost_of(&matrix)?.savings() > Some(0.7));
    Ok(())
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn german_credit_is_decided_by_amount_and_reported_by_subgroup() -> Result<()> {
    let (train, test) = read_and_split("german.csv")?;
    let (x, y) = (train.without(&["label"])?, train.category("label")?);
    let costs = ColumnCosts::per_unit("x4", FalsePositive(0.1), FalseNegative(0.5))
        .plus(FalsePositive(200.0), FalseNegative(0.0));
    let fitted = Pipeline::new(Logistic::new()).fit_binary(&x, &y, &"2", costs, 42)?;

    let (actual, declined) = (test.category("label")?, fitted.decide(&test)?);
    let cost = fitted
        .row_costs(&test)?
        .realized_cost(&actual, &declined, &"2")?;
    let amounts = test.column("x4")?;
    let by_hand = (0..test.nrows()).map(|row| match (actual[row], declined[row]) {
        ("1", true) => 200.0 + 0.1 * amounts[row],
        ("2", false) => 0.5 * amounts[row],
        _ => 0.0,
    });
    approx::assert_relative_eq!(cost.total(), by_hand.sum::<f64>(), max_relative = 1e-12);
    assert!(cost.savings() > Some(0.25), "{cost}");

    let rates = SubgroupRates::new(&actual, &declined, &"2", &test.category("cat8")?)?;
    assert_eq!(
        rates
            .per_group()
            .map(|group| group.1.positives())
            .sum::<f64>(),
        75.0
    );
    assert!(
        ["1", "2"]
            .iter()
            .all(|group| rates.group(group).unwrap().recall() > Some(0.6)),
        "{rates}"
    );
    Ok(())
}
