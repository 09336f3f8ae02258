locals {
  # Either lane may get the whole peak. 1,500 requests fill half of a shard's 1 MB a second.
  shards = { for lane, count in var.shards : lane => coalesce(count, max(2, ceil(var.peak_requests_per_second / 1500))) }
}

resource "aws_kinesis_stream" "lane" {
  for_each = local.shards

  name            = "${var.prefix}-${each.key}"
  shard_count     = each.value == 0 ? null : each.value
  encryption_type = "KMS"
  kms_key_id      = coalesce(var.kms_key_arn, "alias/aws/kinesis")
  tags            = var.tags

  stream_mode_details {
    stream_mode = each.value == 0 ? "ON_DEMAND" : "PROVISIONED"
  }
}

# Who reads each shard, and how far. Losing one costs only a second reading.
resource "aws_dynamodb_table" "leases" {
  for_each = local.shards

  name         = "${aws_kinesis_stream.lane[each.key].name}-leases"
  hash_key     = "ShardID"
  billing_mode = "PAY_PER_REQUEST"
  tags         = var.tags

  attribute {
    name = "ShardID"
    type = "S"
  }

  server_side_encryption {
    enabled     = local.own_key
    kms_key_arn = var.kms_key_arn
  }

  lifecycle {
    # A new stream reuses shard IDs, so the old one's checkpoints must go.
    replace_triggered_by = [aws_kinesis_stream.lane[each.key].id]
  }
}
