//! `${variable}` expansion.

use std::env;
use std::ops::Range;

use crate::{Configuration, Result};

const MAX_SUBSTITUTIONS: usize = 19;

impl Configuration {
    /// Expands `raw`, the value of `key`.
    pub(crate) fn expand(&self, key: &str, raw: &str) -> Result<String> {
        self.substitute(raw).ok_or_else(|| {
            let problem =
                format!("its variables form a cycle or need over {MAX_SUBSTITUTIONS} substitutions");
            self.reject(key, problem)
        })
    }

    /// Replaces variables from the left, or gives `None` if there are too many.
    pub(crate) fn substitute(&self, raw: &str) -> Option<String> {
        let mut text = raw.to_owned();
        for _ in 0..=MAX_SUBSTITUTIONS {
            let Some((span, name)) = first_variable(&text) else { return Some(text) };
            let Some(value) = self.variable(name) else { return Some(text) };
            if value.contains(&text[span.clone()]) {
                // Hadoop leaves a value alone if it uses a variable that mentions itself.
                return Some(raw.to_owned());
            }
            text.replace_range(span, &value);
        }
        None
    }

    fn variable(&self, name: &str) -> Option<String> {
        name.strip_prefix("env.")
            .and_then(environment)
            .or_else(|| self.get_raw(name).map(str::to_owned))
            .or_else(|| system_property(name))
    }
}

/// The span and name of the first `${name}`. A name holds no `$`, so nested variables resolve inside out.
fn first_variable(text: &str) -> Option<(Range<usize>, &str)> {
    text.match_indices("${").find_map(|(start, opening)| {
        let rest = &text[start + opening.len()..];
        let (name, after) = rest.split_at(rest.find(['}', '$', ' '])?);
        (!name.is_empty() && after.starts_with('}')).then(|| (start..text.len() - after.len() + 1, name))
    })
}

/// Evaluates `NAME`, `NAME-default` or `NAME:-default` as a shell does.
fn environment(expression: &str) -> Option<String> {
    let Some((name, default)) = expression.split_once('-') else { return env::var(expression).ok() };
    let value = match name.strip_suffix(':') {
        Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
        None => env::var(name).ok(),
    };
    Some(value.unwrap_or_else(|| default.to_owned()))
}

/// Stand-ins for the Java system properties that site files commonly use.
fn system_property(name: &str) -> Option<String> {
    let path = match name {
        "user.name" => return env::var("USER").ok(),
        "user.home" => env::home_dir()?,
        "user.dir" => env::current_dir().ok()?,
        "java.io.tmpdir" => env::temp_dir(),
        _ => return None,
    };
    path.into_os_string().into_string().ok()
}
