//! Times counterweight and its peers on the same data, and checks that they agree.

mod boosted;
mod data;
mod models;
mod neighbors;
mod python;
mod samplers;
mod statistics;
mod table;

use data::{flat_clusters, numeric_flights, standardized};
use neighbors::{against, few_columns, many_columns};
use samplers::{k_means_smote, smote};
use statistics::prevalence;
use table::Row;

/// The work, and the comparison.
type Case = (&'static str, fn() -> Row);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("neighbours, flights standardised", || neighbors::against_kiddo::<13>(&standardized(numeric_flights().0))),
    ("neighbours, flights unscaled", || against("scipy", &numeric_flights().0)),
    ("edited neighbours, flights standardised", samplers::edited_flights),
    ("SMOTE, all 16 columns of flights", samplers::smote_flights),
    ("cosine neighbours, sparse packages", neighbors::sparse_cosine),
    ("logistic regression, all 16 columns of flights", models::logistic),
    ("logistic regression, `mail` among the sparse packages", boosted::sparse_logistic),
    ("boosting 100 trees of 31 leaves, four fifths of flights", boosted::fitting),
    ("predicting all flights with those boosted trees", boosted::predicting),
    ("boosting with defaults, to a calibrated decision on the same rows", boosted::whole_job),
    ("boosting 100 trees on ten times the flights", boosted::ten_times),

    ("neighbours, 400,000 × 30 spanning 4 dimensions", || against("scipy", &flat_clusters(1, 0.0))),
    ("neighbours, 400,000 × 30 in 50 noisy clusters of 4 dimensions", || against("scipy", &flat_clusters(50, 0.01))),
    ("neighbours, 4,000 × 2,000 with a single 1 in each row, one thread", || on_one_thread(|| against("scikit-learn", &data::one_hot()))),
    ("neighbours, 200,000 × 3", || few_columns::<3>(200_000)),
    ("neighbours, 50,000 × 8", || few_columns::<8>(50_000)),
    ("neighbours, 20,000 × 30", || many_columns(20_000, 30)),
    ("neighbours, 20,000 × 128", || many_columns(20_000, 128)),
    ("neighbours, 5,000 × 768", || many_columns(5_000, 768)),
    ("cosine neighbours, 20,000 × 128", neighbors::dense_cosine),
    ("SMOTE, 284,807 × 30, 492 rare", samplers::smote_with_few_rare_rows),
    ("SMOTE, 284,807 × 30, against writing its output", samplers::smote_against_its_output),
    ("SMOTE, 200,000 × 30, 20,000 rare", || smote(200_000, 30, 20_000)),
    ("SMOTE, 1,000,000 × 8, 50,000 rare", || smote(1_000_000, 8, 50_000)),
    ("k-means SMOTE, 100,000 × 20, 5% rare, one thread", || on_one_thread(|| k_means_smote(100_000))),
    ("k-means SMOTE, 1,000,000 × 20, 5% rare, one thread", || on_one_thread(|| k_means_smote(1_000_000))),
    ("Tomek links, 50,000 × 30, 5% rare", samplers::tomek),
    ("edited neighbours, same data", samplers::edited),
    ("SMOTE + edited neighbours, same data", samplers::smote_edited),
    ("counting a million `String` labels, 100,000 distinct, one thread", || on_one_thread(statistics::counting)),
    ("ROC AUC, 10 million rows, 1% positive", statistics::auc),
    ("`Ranking` and average precision, 10 million rows, 1% positive", statistics::average_precision),
    ("confusion matrix, 10 million rows, 10 classes", statistics::confusion),
    ("prevalence, a million rows, 2 classes", || prevalence(2)),
    ("prevalence, a million rows, 10 classes", || prevalence(10)),
    ("`Policy::flags`, a million scores one at a time", models::policy),
];

/// The peers get as many threads as the pool has, so both sides' times are CPU times.
fn on_one_thread(compare: fn() -> Row) -> Row {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.unwrap().install(compare)
}

fn main() {
    let filters: Vec<String> = std::env::args().skip(1).collect();
    let wanted = |work: &str| filters.is_empty() || filters.iter().any(|part| work.contains(part));
    test_data::bench::head(&table::HEAD);
    for (work, compare) in CASES.iter().filter(|case| wanted(case.0)) {
        compare().print(work);
    }
    if wanted("quality") {
        boosted::quality();
    }
    if wanted("kernel") {
        neighbors::kernel_share();
    }
}
