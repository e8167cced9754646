//! Matching the things of one version with those of the other.

use std::collections::BTreeMap;

use super::ChangeKind;

pub enum Pair<'a, T> {
    OnlyOld(&'a T),
    OnlyNew(&'a T),
    Both(&'a T, &'a T),
}

impl<'a, T> Pair<'a, T> {
    pub fn latest(&self) -> &'a T {
        match *self {
            Self::OnlyOld(item) | Self::OnlyNew(item) | Self::Both(_, item) => item,
        }
    }

    pub fn kind(&self) -> ChangeKind {
        match self {
            Self::OnlyOld(_) => ChangeKind::Removed,
            Self::OnlyNew(_) => ChangeKind::Added,
            Self::Both(..) => ChangeKind::Changed,
        }
    }
}

/// By ascending key. Items with equal keys are paired in their order.
pub fn pair_up<'a, T, Key: Ord + Clone>(
    old: &'a [T],
    new: &'a [T],
    key_of: impl Fn(&T) -> Key,
) -> impl Iterator<Item = Pair<'a, T>> {
    let mut pairs = BTreeMap::new();
    for item in old {
        let mut key = (key_of(item), 0);
        let same_key = pairs.range(key.clone()..=(key_of(item), usize::MAX));
        key.1 = same_key.last().map_or(0, |((_, number), _)| number + 1);
        pairs.insert(key, Pair::OnlyOld(item));
    }
    let mut counts = BTreeMap::new();
    for item in new {
        let count: &mut usize = counts.entry(key_of(item)).or_default();
        let key = (key_of(item), *count);
        *count += 1;
        let pair = match pairs.get(&key) {
            Some(Pair::OnlyOld(old)) => Pair::Both(*old, item),
            _ => Pair::OnlyNew(item),
        };
        pairs.insert(key, pair);
    }
    pairs.into_values()
}
