agents: [claude]
versions: {a: ^1}
overrides: {a: {description: Our own words.}}
