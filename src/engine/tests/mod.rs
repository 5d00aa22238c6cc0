//! Tests of whole passes.
