# The backend calls no AWS service, so it has no policy.

data "aws_region" "current" {}

locals {
  requests_arns = [aws_dynamodb_table.requests.arn]
  board_arns    = [aws_dynamodb_table.board.arn]
  lease_arns    = [for table in aws_dynamodb_table.leases : table.arn]
  stream_arns   = [for stream in aws_kinesis_stream.lane : stream.arn]

  grants = {
    api = [
      { Resource = local.requests_arns, Action = ["dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:BatchGetItem", "dynamodb:BatchWriteItem"] },
      { Resource = ["${aws_dynamodb_table.requests.arn}/index/${local.source_index}"], Action = ["dynamodb:Query"] },
      { Resource = local.board_arns, Action = ["dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"] },
      { Resource = local.stream_arns, Action = ["kinesis:PutRecords", "kinesis:ListShards"] },
    ]
    worker = [
      { Resource = local.requests_arns, Action = ["dynamodb:UpdateItem", "dynamodb:BatchGetItem", "dynamodb:BatchWriteItem"] },
      { Resource = local.board_arns, Action = ["dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"] },
      { Resource = local.lease_arns, Action = ["dynamodb:Scan", "dynamodb:UpdateItem", "dynamodb:DeleteItem"] },
      { Resource = local.stream_arns, Action = ["kinesis:ListShards", "kinesis:GetShardIterator", "kinesis:GetRecords"] },
    ]
  }

  # What each service does with a key of your own on a role's behalf.
  key_actions = {
    api    = { dynamodb = "kms:Decrypt", kinesis = "kms:GenerateDataKey" }
    worker = { dynamodb = "kms:Decrypt", kinesis = "kms:Decrypt" }
  }

  eks_roles   = toset(var.eks == null ? [] : keys(local.grants))
  oidc_issuer = var.eks == null ? null : split(":oidc-provider/", var.eks.oidc_provider_arn)[1]
}

resource "aws_iam_policy" "role" {
  for_each = local.grants

  name        = "${var.prefix}-${each.key}"
  description = "What cartq ${each.key} calls."
  tags        = var.tags

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [for grant in each.value : merge({ Effect = "Allow" }, grant)],
      [for service, action in local.key_actions[each.key] : {
        Effect    = "Allow"
        Action    = [action]
        Resource  = [var.kms_key_arn]
        Condition = { StringEquals = { "kms:ViaService" = "${service}.${data.aws_region.current.region}.amazonaws.com" } }
      } if local.own_key],
    )
  })
}

resource "aws_iam_role" "role" {
  for_each = local.eks_roles

  name = "${var.prefix}-${each.key}"
  tags = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = var.eks.oidc_provider_arn }
      Condition = { StringEquals = {
        "${local.oidc_issuer}:aud" = "sts.amazonaws.com"
        "${local.oidc_issuer}:sub" = "system:serviceaccount:${var.eks.namespace}:${var.eks.release}-${each.key}"
      } }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "role" {
  for_each = local.eks_roles

  role       = aws_iam_role.role[each.key].name
  policy_arn = aws_iam_policy.role[each.key].arn
}
