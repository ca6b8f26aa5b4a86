//! Every sampler, with what it promises. A new sampler gets a line here.

use counterweight::neighbors::Search;
use counterweight::resampling::*;
use counterweight::{Float, Label};
use ndarray::Array2;

/// Who decides the class sizes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sizes {
    /// The target, by adding rows.
    Over,
    /// The target, by removing rows.
    Under,
    /// The data, by removing rows of the common classes.
    Cleaned,
    /// Several samplers in turn.
    Chained,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Has {
    /// Its result depends on the seed.
    Seed,
    /// It measures distance, and so reports progress.
    Distances,
    /// It reads only the labels, so its correction is exact and NaN passes through.
    LabelsOnly,
    /// Some columns hold category codes.
    Categories,
    /// All columns do.
    OnlyCategories,
}

pub struct Entry<F, L> {
    pub name: &'static str,
    pub sampler: Box<dyn Resampler<F, L>>,
    pub sizes: Sizes,
    has: &'static [Has],
}

impl<F: Float, L> Entry<F, L> {
    pub fn has(&self, property: Has) -> bool {
        self.has.contains(&property)
    }

    /// The features in a form that this sampler takes.
    pub fn input(&self, x: &Array2<f64>) -> Array2<F> {
        let whole = self.has(Has::OnlyCategories);
        x.mapv(|value| F::from_f64(if whole { value.round() } else { value }))
    }
}

/// The options that the table's samplers are built with.
pub struct Setup<L: Label> {
    pub target: Target<L>,
    pub search: Search,
    pub categorical: Vec<usize>,
    /// Whether to opt in to smaller k and to plain SMOTE, where a class would be refused.
    pub lenient: bool,
}

impl<L: Label> Default for Setup<L> {
    fn default() -> Self {
        Self {
            target: Target::Balance,
            search: Search::new(),
            categorical: vec![super::CATEGORY],
            lenient: false,
        }
    }
}

pub fn all<F: Float, L: Label + 'static>() -> Vec<Entry<F, L>> {
    Setup::default().samplers()
}

impl<L: Label + 'static> Setup<L> {
    #[rustfmt::skip]
    pub fn samplers<F: Float>(&self) -> Vec<Entry<F, L>> {
        use Has::*;
        use Sizes::*;

        let (target, search, lenient) = (|| self.target.clone(), || self.search.clone(), self.lenient);
        let smote = || Smote::new().target(target()).search(search()).shrink_neighbors(lenient);
        let smote_nc = SmoteNc::new(&self.categorical).target(target()).search(search());
        let smote_n = SmoteN::new().target(target());
        let borderline = || BorderlineSmote::new().target(target()).search(search())
            .shrink_neighbors(lenient).fall_back_to_smote(lenient);
        let adasyn = Adasyn::new().target(target()).search(search())
            .shrink_neighbors(lenient).fall_back_to_smote(lenient);
        let k_means = KMeansSmote::new().target(target()).search(search()).min_share(0.2)
            .shrink_neighbors(lenient).fall_back_to_smote(lenient);
        let random_under = || RandomUnder::new().target(target());
        let near_miss = || NearMiss::new().target(target()).search(search())
            .neighbors(if lenient { 1 } else { 3 });
        let centroids = || ClusterCentroids::new().target(target()).search(search());
        let tomek = || TomekLinks::new().search(search());
        let edited = || EditedNeighbors::new().search(search());

        let entry = |name, sizes, has, sampler| Entry { name, sampler, sizes, has };
        vec![
            entry("random over", Over, &[Seed, LabelsOnly][..], Box::new(RandomOver::new().target(target())) as Box<dyn Resampler<F, L>>),
            entry("ROSE", Over, &[Seed], Box::new(Rose::new().target(target()))),
            entry("SMOTE", Over, &[Seed, Distances], Box::new(smote())),
            entry("SMOTE-NC", Over, &[Seed, Distances, Categories], Box::new(smote_nc.shrink_neighbors(lenient))),
            entry("SMOTE-N", Over, &[Seed, Distances, OnlyCategories], Box::new(smote_n.shrink_neighbors(lenient))),
            entry("Borderline-1", Over, &[Seed, Distances], Box::new(borderline())),
            entry("Borderline-2", Over, &[Seed, Distances], Box::new(borderline().version(BorderlineVersion::Two))),
            entry("ADASYN", Over, &[Seed, Distances], Box::new(adasyn)),
            entry("k-means SMOTE", Over, &[Seed, Distances], Box::new(k_means)),
            entry("random under", Under, &[Seed, LabelsOnly], Box::new(random_under())),
            entry("random under, replacing", Under, &[Seed, LabelsOnly], Box::new(random_under().replacement(true))),
            entry("NearMiss-1", Under, &[Distances], Box::new(near_miss())),
            entry("NearMiss-2", Under, &[Distances], Box::new(near_miss().farthest(true))),
            entry("centroids", Under, &[Seed, Distances], Box::new(centroids())),
            entry("rows nearest centroids", Under, &[Seed, Distances], Box::new(centroids().nearest_rows(true))),
            entry("NearMiss-3", Cleaned, &[Distances], Box::new(NearMiss3::new().search(search()))),
            entry("Tomek", Cleaned, &[Distances], Box::new(tomek())),
            entry("ENN", Cleaned, &[Distances], Box::new(edited())),
            entry("unanimous ENN", Cleaned, &[Distances], Box::new(edited().vote(Vote::Unanimous))),
            entry("repeated ENN", Cleaned, &[Distances], Box::new(edited().editing(Editing::Repeated))),
            entry("AllKNN", Cleaned, &[Distances], Box::new(edited().editing(Editing::AllKnn))),
            entry("cleaning rule", Cleaned, &[Distances], Box::new(NeighborhoodCleaning::new().search(search()))),
            entry("condensed", Cleaned, &[Seed, Distances], Box::new(CondensedNeighbors::new().search(search()))),
            entry("one-sided", Cleaned, &[Seed, Distances], Box::new(OneSidedSelection::new().search(search()))),
            entry("SMOTE + Tomek", Chained, &[Seed, Distances], Box::new(Chain::new(smote(), tomek()))),
            entry("SMOTE + ENN", Chained, &[Seed, Distances], Box::new(Chain::new(smote(), edited()))),
            entry("Tomek + SMOTE", Chained, &[Seed, Distances], Box::new(Chain::new(tomek(), smote()))),
        ]
    }
}
