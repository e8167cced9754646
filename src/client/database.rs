//! The parts of the client's database, CDClient, that describe cars and rockets.

// Values of `ComponentsRegistry.component_type`.
pub const RENDER_COMPONENT: i64 = 2;
pub const MODULE_COMPONENT: i64 = 28;

/// The tables and columns that `Catalog::new` takes, in order.
pub const CATALOG_TABLES: [(&str, &[&str]); 4] = [
    (
        "ComponentsRegistry",
        &["id", "component_type", "component_id"],
    ),
    ("ModuleComponent", &["id", "partCode", "buildType", "xml"]),
    ("ModularBuildComponent", &["id", "buildType", "xml"]),
    ("RenderComponent", &["id", "render_asset"]),
];
