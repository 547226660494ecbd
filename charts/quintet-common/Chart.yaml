apiVersion: v2
name: quintet-common
description: Templates that every Quintet operator's chart uses
type: library
version: 0.1.0
