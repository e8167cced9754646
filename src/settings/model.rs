//! Settings of the mesh.
//!
//! Keys, defaults and ranges are those of DLU's own UGC server, where it has them.

use super::rules::{Choice, ColorIds, Flag, Levels, Names, Number, Text, Whole};

crate::settings! {
    pub struct ModelSettings {
        color_palette: PaletteChoice = "lu_toolbox", Choice(&PaletteChoice::NAMES),
            "Where colours come from: LU Toolbox's palette, or the client's Materials.xml.";
        color_variation: f32 = "5", Number(0.0, 100.0),
            "How much each brick's brightness varies, in percent.";
        color_brightness: f32 = "100", Number(0.0, 200.0),
            "Brightness of all colours, in percent.";
        transparent_opacity: f32 = "58.82", Number(0.0, 100.0),
            "Opacity of transparent bricks, in percent.";
        transparent_colors: Vec<u32> = "129", ColorIds,
            "Colours that are transparent whatever the palette says.";
        lods: Vec<u8> = "0,2", Levels,
            "The levels of detail to make; 0 is the finest.";
        lod_source: LodSource = "simplified", Choice(&LodSource::NAMES),
            "Where far levels come from: the nearest level simplified, or the client's own bricks \
             for each level, which takes more time and over twice the triangles.";
        max_mesh_triangles: u32 = "0", Whole(0, 200_000_000),
            "A model whose nearest level has more triangles is simplified until it fits. 0: off.";
        lod_distance_0: f32 = "0", Number(0.0, 100_000.0),
            "Distance from which the finest level made is shown.";
        lod_distance_1: f32 = "50", Number(0.0, 100_000.0),
            "Distance from which level 1 is shown.";
        lod_distance_2: f32 = "100", Number(0.0, 100_000.0),
            "Distance from which level 2 is shown.";
        lod_distance_3: f32 = "280", Number(0.0, 100_000.0),
            "Distance from which level 3 is shown.";
        lod_cull: f32 = "10000", Number(0.0, 1_000_000.0),
            "Distance beyond which the model is not shown.";
        shader_opaque: String = "01", Text("a shader number"),
            "The client's shader for opaque plastic.";
        combine_transparent: bool = "0", Flag,
            "Join transparent bricks into few shapes. Cheaper to draw, but the client can no \
             longer sort them.";
        remove_hidden_faces: bool = "1", Flag,
            "Remove the faces that cannot be seen from outside or from any room.";
        hsr_ground_plane: bool = "0", Flag,
            "Also remove what can only be seen from below the model's lowest point.";
        hsr_resolution: u32 = "1024", Whole(64, 4096),
            "Effort spent looking for a view of each face; twice the value is twice the rays.";
        bake_ao: bool = "1", Flag,
            "Bake ambient occlusion and glow into the vertex colours.";
        ao_samples: u32 = "64", Whole(1, 1024),
            "Effort spent on the light; twice the value is about twice the rays.";
        ao_distance: f32 = "5", Number(0.0, 1000.0),
            "How far away a brick still shades or lights another; a stud is 0.8 wide.";
        ao_strength: f32 = "1", Number(0.0, 1.0),
            "How dark full occlusion is.";
        glow_strength: f32 = "6", Number(0.0, 100.0),
            "How brightly glowing colours shine, and light their neighbours, when shader_glow is 0.";
        make_physics: bool = "0", Flag,
            "Make and serve model.hkx. Laid out like the game's own files, but untested in the \
             client.";
    }
}

crate::settings! {
    pub struct FinishSettings {
        shader_metal: u32 = "88", Whole(0, 9999),
            "The client's shader for polished metal; 0 makes it plastic.";
        shader_brushed: u32 = "89", Whole(0, 9999),
            "The client's shader for brushed steel; 0 makes it plastic.";
        shader_glow: u32 = "46", Whole(0, 9999),
            "The client's shader for glowing colours; 0 bakes the glow instead.";
        shader_glitter: u32 = "21", Whole(0, 9999),
            "The client's shader for glitter; 0 makes it plastic.";
        shader_glitter_sparkle: u32 = "79", Whole(0, 9999),
            "The client's shader for sparkles; 0 leaves them out.";
        glow_emissive: f32 = "1", Number(0.0, 10.0),
            "How strongly the glow shader shines.";
        metal_material_types: Vec<String> = "shinySteel", Names,
            "Types in Materials.xml that are polished metal.";
        brushed_material_types: Vec<String> = "brushedSteel,matteSteel", Names,
            "Types in Materials.xml that are brushed steel.";
        glitter_material_types: Vec<String> = "glitter", Names,
            "Types in Materials.xml that glitter.";
        brushed_colors: Vec<u32> = "298,300,1002,1004", ColorIds,
            "Colours that are brushed steel.";
        glitter_colors: Vec<u32> = "114,117", ColorIds,
            "Colours that glitter.";
        glitter_size: f32 = "1.6", Number(0.1, 100.0),
            "Side of one tile of flecks, in model units.";
        glitter_density: u32 = "80", Whole(0, 5000),
            "Flecks in a tile.";
        glitter_fleck_size: f32 = "0.05", Number(0.005, 1.0),
            "Width of a fleck, in model units.";
        glitter_fleck_opacity: f32 = "80", Number(0.0, 100.0),
            "Opacity of the brightest flecks, in percent.";
        glitter_sparkle_size: f32 = "0.1", Number(0.01, 1.0),
            "Width of a sparkle, in model units.";
        glitter_sparkle_amount: f32 = "5", Number(0.0, 50.0),
            "Share of the sparkle texture covered, in percent.";
        glitter_sparkle_tint: f32 = "30", Number(0.0, 100.0),
            "How much of the brick's colour a sparkle takes, in percent.";
        glitter_sparkle_brightness: f32 = "100", Number(0.0, 100.0),
            "Brightness of sparkles, in percent.";
        glitter_speed: f32 = "1", Number(0.1, 4.0),
            "How fast sparkles come and go.";
        glitter_random: bool = "1", Flag,
            "Turn and shift the glitter differently on each brick.";
        satin_colors: Vec<u32> = "360,362,363,364,365,366,367,376", ColorIds,
            "Colours that are satin.";
        satin_opacity: f32 = "75", Number(0.0, 100.0),
            "Opacity of transparent satin, in percent.";
        satin_whiten: f32 = "20", Number(0.0, 100.0),
            "How far satin is mixed towards white, in percent.";
    }
}

crate::settings! {
    pub struct InputLimits {
        max_model_bricks: u32 = "0", Whole(0, 1_000_000),
            "Models with more parts fail. 0: only the fixed limit of 200,000.";
        max_model_triangles: u64 = "20000000", Whole(1000, 200_000_000),
            "Models with more triangles as built fail.";
        max_mesh_mb: u32 = "400", Whole(1, 1500),
            "Models whose mesh would take more MiB fail. It counts all levels, uncompressed.";
        max_brick_crowding: u32 = "12", Whole(1, 200_000),
            "Models fail if more bricks than this lie at each face, on average. Real ones have \
             under 4.";
        max_lxfml_mb: u32 = "32", Whole(1, 512),
            "Models whose LXFML inflates to more MiB fail.";
    }
}

impl InputLimits {
    pub fn max_lxfml_bytes(&self) -> usize {
        (self.max_lxfml_mb as usize) << 20
    }
}

/// Where bricks' colours come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaletteChoice {
    LuToolbox,
    BrickDatabase,
}

impl PaletteChoice {
    pub const NAMES: [(&str, Self); 2] = [
        (Self::LuToolbox.name(), Self::LuToolbox),
        (Self::BrickDatabase.name(), Self::BrickDatabase),
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::LuToolbox => "lu_toolbox",
            Self::BrickDatabase => "brickdb",
        }
    }
}

/// What the levels after the first are made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LodSource {
    Simplified,
    Client,
}

impl LodSource {
    pub const NAMES: [(&str, Self); 2] =
        [("simplified", Self::Simplified), ("client", Self::Client)];
}
