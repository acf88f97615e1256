apiVersion: v2
name: tabhutch
description: A fleet of tabhutch browser servers at one address, on PostgreSQL and S3
version: 0.1.0
appVersion: 0.1.0
# For a preStop that sleeps, and appArmorProfile.
kubeVersion: ">=1.30.0-0"
home: https://github.com/tabhutch/tabhutch
