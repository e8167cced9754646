//! The unlit file as a delta against the lit one, which has the same shapes and textures.

use std::ops::Range;

use super::model::Mapped;
use crate::formats::delta::{self, Origin, Span};
use crate::supervisor::{Cancelled, Supervisor};

/// Both are of the same mesh.
pub fn write_unlit_delta(
    lit: &Mapped,
    unlit: &Mapped,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let lit_bytes = &lit.file.bytes;
    let unlit_bytes = &unlit.file.bytes;
    let is_same = |in_unlit: &Range<usize>, in_lit: &Range<usize>| {
        unlit_bytes.slice(in_unlit.clone()) == lit_bytes.slice(in_lit.clone())
    };
    let mut spans = Vec::new();
    for (own, twin) in unlit.nearest_shapes.iter().zip(&lit.nearest_shapes) {
        supervisor.checkpoint()?;
        // Glass is never lit.
        if is_same(&own.colors, &twin.colors) {
            spans.push(copied(own.block.clone(), &twin.block));
            continue;
        }
        spans.push(copied(own.before_colors(), &twin.before_colors()));
        spans.push(Span {
            range: own.colors.clone(),
            origin: Origin::Colors,
        });
        spans.push(copied(own.after_colors(), &twin.after_colors()));
    }
    for own in &unlit.textures {
        if let Some(twin) = lit.textures.iter().find(|twin| is_same(own, twin)) {
            spans.push(copied(own.clone(), twin));
        }
    }
    spans.sort_unstable_by_key(|span| span.range.start);
    delta::write(lit_bytes, unlit_bytes, &spans, supervisor)
}

fn copied(in_unlit: Range<usize>, in_lit: &Range<usize>) -> Span {
    Span {
        range: in_unlit,
        origin: Origin::Base(in_lit.start),
    }
}
