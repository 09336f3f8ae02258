output "policy_arns" {
  description = "The IAM policy of each role, api and worker, to attach to whatever runs it."
  value       = { for role, policy in aws_iam_policy.role : role => policy.arn }
}

output "helm_values" {
  description = "A values file for the Helm chart: the region, the prefix and, with var.eks, the IAM roles."
  value = yamlencode(merge(
    { aws = { region = data.aws_region.current.region, prefix = var.prefix } },
    { for name, role in aws_iam_role.role : name => { serviceAccountAnnotations = { "eks.amazonaws.com/role-arn" = role.arn } } },
  ))
}
