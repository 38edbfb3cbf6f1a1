agents: [claude]
allow: [../up, ../base]
extends: {repo: ../base, ref: main}
rename: {alias: {repo: ../up, path: skills/a}}
budget: 8192
max_skills: 20
include: [rust-skills]
overrides: {review: {priority: 90}, debug: {enabled: false}}
exclusive_groups: [[own, b]]
routes:
  sec: {skill: review, inputs: {focus: security}}
  ship: {steps: [test, review, commit]}
lint: {long-body: off, extra-key: warning}
