//! The flags that say which model to ask, and how far it may go.

use std::time::Duration;

use clap::Args;

use crate::common::{Error, Result, limits};
use crate::ops::{ModelOptions, Tokens};

#[derive(Args)]
pub struct ModelArgs {
    /// Run it on this model at OPENAI_BASE_URL, with OPENAI_API_KEY
    #[arg(long)]
    pub model: Option<String>,
    /// How freely the model samples, from 0 to 2 [default: the endpoint's]
    #[arg(long, value_name = "T", value_parser = temperature, requires = "model")]
    temperature: Option<f64>,
    /// Offer the model no tools
    #[arg(long, requires = "model")]
    no_tools: bool,
    /// The most answers to ask the model for
    #[arg(long, value_name = "N", default_value_t = 25, requires = "model")]
    max_steps: usize,
    /// The most bytes that one of its tool calls returns
    #[arg(long, value_name = "BYTES", default_value_t = limits::MIB, requires = "model")]
    max_read: usize,
    /// The longest that one of its tool calls takes
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "model")]
    tool_timeout: u32,
    /// How long the endpoint may be silent
    #[arg(long, value_name = "SECONDS", default_value_t = 120, requires = "model")]
    timeout: u32,
    /// How often to repeat a request that gets 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = 4, requires = "model")]
    retries: u32,
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=2.0).contains(number)).ok_or("expected a number from 0 to 2")
}

impl ModelArgs {
    /// The options for the model that `--model` names, if it names one.
    pub fn options(&self) -> Result<Option<ModelOptions>> {
        self.model.as_ref().map(|model| self.options_for(model)).transpose()
    }

    /// The same for another model at the endpoint.
    pub fn options_for(&self, model: &str) -> Result<ModelOptions> {
        let variable = |name| {
            std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let unset = || {
            Error::environment("OPENAI_BASE_URL is not set, and navyk has no default endpoint")
                .hint("set it to a URL such as http://localhost:8080/v1")
        };
        Ok(ModelOptions {
            model: model.to_owned(),
            base_url: variable("OPENAI_BASE_URL").ok_or_else(unset)?,
            key: variable("OPENAI_API_KEY"),
            temperature: self.temperature,
            tools: !self.no_tools,
            steps: self.max_steps,
            read_limit: self.max_read,
            tool_time: Duration::from_secs(self.tool_timeout.into()),
            patience: Duration::from_secs(self.timeout.into()),
            retries: self.retries,
        })
    }
}

/// "120 tokens (100 in, 20 out)", unless the endpoint has reported none.
pub fn describe(tokens: Tokens) -> Option<String> {
    let Tokens { input, output } = tokens;
    (tokens != Tokens::default())
        .then(|| format!("{} tokens ({input} in, {output} out)", input.saturating_add(output)))
}
