# The status of each request. It has no point-in-time recovery: a restored item
# could take back a final answer, and none is kept for long.
resource "aws_dynamodb_table" "requests" {
  name                        = "${var.prefix}-requests"
  hash_key                    = "id"
  billing_mode                = var.requests_capacity == null ? "PAY_PER_REQUEST" : "PROVISIONED"
  read_capacity               = try(var.requests_capacity.read, null)
  write_capacity              = try(var.requests_capacity.write, null)
  deletion_protection_enabled = var.deletion_protection
  tags                        = var.tags

  dynamic "attribute" {
    for_each = { id = "S", indexed_source = "S", accepted_at = "N" }
    content {
      name = attribute.key
      type = attribute.value
    }
  }

  global_secondary_index {
    name            = local.source_index
    projection_type = "ALL"
    read_capacity   = try(var.requests_capacity.index_read, null)
    write_capacity  = try(var.requests_capacity.index_write, null)

    key_schema {
      attribute_name = "indexed_source"
      key_type       = "HASH"
    }
    key_schema {
      attribute_name = "accepted_at"
      key_type       = "RANGE"
    }

    dynamic "warm_throughput" {
      for_each = local.warm_index ? [local.peak] : []
      content {
        read_units_per_second  = local.new_table.reads
        write_units_per_second = warm_throughput.value
      }
    }
  }

  dynamic "warm_throughput" {
    for_each = local.warm_table ? [local.peak] : []
    content {
      read_units_per_second  = max(local.new_table.reads, ceil(1.5 * warm_throughput.value))
      write_units_per_second = local.writes_per_request * warm_throughput.value
    }
  }

  lifecycle {
    # DynamoDB raises the figure by itself, and the provider would replace the table to lower it.
    ignore_changes = [warm_throughput]
  }

  ttl {
    enabled        = true
    attribute_name = "expires_at"
  }

  # Not enabled still means encrypted, with a key that AWS owns.
  server_side_encryption {
    enabled     = local.own_key
    kms_key_arn = var.kms_key_arn
  }
}

resource "aws_dynamodb_contributor_insights" "sources" {
  count = var.contributor_insights ? 1 : 0

  table_name = aws_dynamodb_table.requests.name
  index_name = local.source_index
}

# Hot marks, blocks, parked records and each instance's report. Operators' marks
# and blocks exist nowhere else, so this table can be recovered.
resource "aws_dynamodb_table" "board" {
  name                        = "${var.prefix}-hot-products"
  hash_key                    = "kind"
  range_key                   = "name"
  billing_mode                = "PAY_PER_REQUEST"
  deletion_protection_enabled = var.deletion_protection
  tags                        = var.tags

  attribute {
    name = "kind"
    type = "S"
  }
  attribute {
    name = "name"
    type = "S"
  }

  ttl {
    enabled        = true
    attribute_name = "expires_at"
  }

  point_in_time_recovery {
    enabled = true
  }

  server_side_encryption {
    enabled     = local.own_key
    kms_key_arn = var.kms_key_arn
  }
}

locals {
  source_index = "source"
  own_key      = var.kms_key_arn != null

  # The units a second that an on-demand table or index starts with.
  new_table          = { reads = 12000, writes = 4000 }
  writes_per_request = 3 # and one in the index
  peak               = ceil(var.peak_requests_per_second)
  warm_table         = var.requests_capacity == null && local.writes_per_request * local.peak > local.new_table.writes
  warm_index         = var.requests_capacity == null && local.peak > local.new_table.writes
}
