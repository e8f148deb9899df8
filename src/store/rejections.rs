//! Tells cheaply whether a change need be read for rejected options at all.

use miette::Result;

use super::Cache;

impl Cache {
    /// Whether any record has a rejected option. A stored record leaves out an empty list.
    pub fn rejects_anything(&self) -> Result<bool> {
        let query = r#"SELECT 1 FROM records WHERE instr(body, '"rejected":[') LIMIT 1"#;
        Ok(self.value::<i64>(query, [])?.is_some())
    }
}
